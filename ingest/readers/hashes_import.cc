#include "ingest/readers/hashes_import.h"

#include <algorithm>
#include <set>

#include "base/input/line_reader.h"
#include "base/text.h"
#include "ingest/readers/hash_gaps.h"

namespace blindfetch {
namespace {

namespace fs = std::filesystem;

constexpr size_t kPrefixDigits = 5;
// In a folder, a line's number has its file's above this.
constexpr uint32_t kLineBits = 40;

struct Counted {
  Bytes hash;
  uint64_t count;
};

std::optional<Counted> parse(std::string_view prefix, std::string_view line) {
  const size_t colon = line.find(':');
  if (colon == std::string_view::npos) return std::nullopt;
  // Without its prefix a hash has an odd number of digits, so a whole one is never mistaken.
  const bool is_whole = colon % 2 == 0;
  if (is_whole && ascii_lower(line.substr(0, prefix.size())) != prefix) return std::nullopt;
  std::optional<Bytes> hash = is_whole ? from_hex(line.substr(0, colon))
                                       : from_hex(std::string(prefix).append(line, 0, colon));
  const std::optional<uint64_t> count = from_decimal(line.substr(colon + 1));
  if (!hash || !count || *count > hashes::kMaxCount ||
      (hash->size() != hashes::kSha1.bytes && hash->size() != hashes::kNtlm.bytes)) {
    return std::nullopt;
  }
  return Counted{std::move(*hash), *count};
}

bool starts_with_hash(InputStream& input, std::string_view prefix) {
  const std::string_view start = trim_ascii(input.start());
  return parse(prefix, trim_ascii(start.substr(0, start.find_first_of("\r\n")))).has_value();
}

void for_each_line(InputStream& input, std::string_view prefix, const HashSink& sink) {
  for (LineReader lines(input); lines.next();) {
    const std::string_view line = trim_ascii(lines.line());
    if (line.empty()) continue;
    const std::optional<Counted> counted = parse(prefix, line);
    if (!counted) {
      fail_at_line(lines.number(), quote(line), " is not ", 40 - prefix.size(), " or ",
                   32 - prefix.size(), " hex digits, a colon and a count");
    }
    sink(counted->hash, counted->count, lines.number());
  }
}

void read_list(InputStream& input, std::string_view prefix, uint64_t before,
               hashes::Builder& builder, HashGaps& gaps) {
  for_each_line(input, prefix, [&](ByteView hash, uint64_t count, uint64_t line) {
    if (count == 0) return;  // the API pads its replies with made-up hashes
    builder.add(hash, count, before + line);
    gaps.add(hash);
  });
}

Built finish(hashes::Builder& builder, const HashGaps& gaps, bool force, const SlotSink& sink) {
  Built built = builder.finish(sink);
  if (!force) gaps.require_none(built.manifest.record_count());
  return built;
}

bool is_hex_name(std::string_view name) {
  return !name.empty() && name.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

// Returns the five digits that a path within the folder stands for, in lower case, if it does.
std::optional<std::string> range_prefix(const std::string& name) {
  const fs::path path = ascii_lower(name);
  std::string digits = unzipped_name(path).string();
  if (digits.ends_with(".txt")) digits.resize(digits.size() - 4);
  if (!is_hex_name(digits)) return std::nullopt;
  for (fs::path above = path.parent_path(); digits.size() < kPrefixDigits && !above.empty();
       above = above.parent_path()) {
    digits.insert(0, above.filename().string());
  }
  if (digits.size() != kPrefixDigits || !is_hex_name(digits)) return std::nullopt;
  return digits;
}

// What downloaders, file systems and people leave beside a download.
bool is_usual_clutter(const std::string& file_name) {
  const std::string name = ascii_lower(file_name);
  return std::ranges::any_of(
             std::array{".", "lost+found", "readme", "license", "checksum", "md5sum", "sha1sum",
                        "sha256sum", "sha512sum", "thumbs.db", "desktop.ini"},
             [&](const char* start) { return name.starts_with(start); }) ||
         std::ranges::any_of(std::array{".index", ".bfdb", ".bfdb.cache", ".md5", ".sha1",
                                        ".sha256", ".sha512", ".etag"},
                             [&](const char* end) { return name.ends_with(end); });
}

bool is_packed_range(const std::string& name) {
  constexpr std::array<std::string_view, 6> kEndings{".7z", ".br", ".bz2", ".xz", ".zip", ".zst"};
  fs::path path = ascii_lower(name);
  return std::ranges::count(kEndings, path.extension().string()) > 0 &&
         range_prefix(path.replace_extension().string());
}

struct RangeFile {
  auto operator<=>(const RangeFile&) const = default;

  std::string prefix;
  std::string name;  // within the folder
};

// What a folder holds, at any depth.
struct Listing {
  explicit Listing(const fs::path& folder) {
    for (std::vector<std::string> waiting{""}; !waiting.empty();) {
      const std::string within = std::move(waiting.back());
      waiting.pop_back();
      std::error_code error;
      for (fs::directory_iterator next(folder / within, error); !error && next != end(next);
           next.increment(error)) {
        add(*next, within, waiting);
      }
      if (!error) continue;
      // Only a folder with another kind of name can be taken to hold no ranges.
      if (within.empty() || is_hex_name(ascii_lower(fs::path(within).filename().string()))) {
        fail(ErrorKind::kInput, "cannot read ", printable((folder / within).string()), ": ",
             error.message());
      }
      skip(within);
    }
    std::ranges::sort(ranges);
  }

  void add(const fs::directory_entry& entry, const fs::path& within,
           std::vector<std::string>& waiting) {
    const std::string own = entry.path().filename().string();
    std::string name = (within / own).string();
    std::error_code ignored;
    // Links to folders may form a loop, and lost+found holds pieces of deleted files.
    if (entry.is_directory(ignored) && !entry.is_symlink(ignored) && !own.starts_with('.') &&
        own != "lost+found") {
      waiting.push_back(std::move(name));
    } else if (auto prefix = range_prefix(name); prefix && entry.is_regular_file(ignored)) {
      ranges.push_back({std::move(*prefix), std::move(name)});
    } else {
      if (!is_usual_clutter(own)) ++unusual;
      if (is_packed_range(name)) ++packed;
      skip(name);
    }
  }

  void skip(const std::string& name) {
    constexpr size_t kMostNamed = 10;
    ++skipped;
    first_skipped.insert(name);
    if (first_skipped.size() > kMostNamed) first_skipped.erase(std::prev(first_skipped.end()));
  }

  std::vector<RangeFile> ranges;
  std::set<std::string> first_skipped;
  uint64_t skipped = 0;
  uint64_t unusual = 0;  // of the skipped: those that are not the usual clutter
  uint64_t packed = 0;   // of the skipped: ranges that are compressed, but not by gzip
};

// Words such as "decaf" and numbers such as 00001 are hex too, so only contents tell. This reads a
// sample of the files, and returns how many of them all are likely to hold hashes.
uint64_t count_true_ranges(const RangeFolder& folder, const std::vector<RangeFile>& ranges) {
  const size_t samples = std::min<size_t>(ranges.size(), 32);
  size_t found = 0;
  for (size_t i = 0; i < samples; ++i) {
    const auto& [prefix, name] = ranges[i * ranges.size() / samples];
    InputStream input(File::open(folder.path / name));
    input.take_as_text(folder.encoding);
    if (starts_with_hash(input, prefix)) ++found;
  }
  return found == 0 ? 0 : ranges.size() * found / samples;
}

// Returns the number of files that repeat a range, whose counts would otherwise be added up.
size_t count_repeats(const RangeFolder& folder, const std::vector<RangeFile>& ranges,
                     table::OnDuplicate policy) {
  size_t repeats = 0;
  for (size_t i = 1; i < ranges.size(); ++i) {
    if (ranges[i].prefix != ranges[i - 1].prefix) continue;
    ++repeats;
    if (policy == table::OnDuplicate::kFirst || policy == table::OnDuplicate::kLast) continue;
    fail(ErrorKind::kInput, printable(folder.path.string()), " has the range ", ranges[i].prefix,
         " twice, in ", quote(ranges[i - 1].name), " and ", quote(ranges[i].name),
         "; remove one, or choose --on-duplicate first or last");
  }
  return repeats;
}

}  // namespace

bool looks_like_hashes(InputStream& input) { return starts_with_hash(input, ""); }

bool looks_like_hashes(const RangeFolder& folder, std::ostream& notices) {
  constexpr uint64_t kSeveral = 3;
  const Listing listing(folder.path);
  const uint64_t ranges = count_true_ranges(folder, listing.ranges);
  const uint64_t all = listing.ranges.size() + listing.unusual;
  if (ranges > 0 && (ranges == all || (ranges >= kSeveral && 10 * ranges >= all))) return true;
  if (ranges > 0) {
    notices << "some of the folder's files are ranges of password hashes; to build those alone, "
               "give --layout hashes\n";
  } else if (listing.packed >= kSeveral) {
    notices << concat(listing.packed,
                      " compressed files are named by five hex digits; if they are ranges of "
                      "password hashes, unpack them and build again\n");
  }
  return false;
}

void read_hashes(InputStream& input, const HashSink& sink) { for_each_line(input, "", sink); }

Built build_hashes(InputStream& input, const table::BuildOptions& options, bool force,
                   const SlotSink& sink) {
  hashes::Builder builder(options);
  return naming_input(input.name(), [&] {
    HashGaps gaps;
    read_list(input, "", 0, builder, gaps);
    return finish(builder, gaps, force, sink);
  });
}

Built build_hashes(const RangeFolder& folder, table::BuildOptions options, bool force,
                   const SlotSink& sink, std::ostream& notices) {
  const Listing listing(folder.path);
  if (listing.ranges.empty()) {
    fail(ErrorKind::kInput, folder.path.string(),
         " has no file named by five hex digits, as 0A1B2.txt is");
  }
  const size_t distinct =
      listing.ranges.size() - count_repeats(folder, listing.ranges, options.on_duplicate);
  for (const std::string& name : listing.first_skipped) {
    notices << concat("skipped ", printable(name), ": it is not a file named by five hex digits\n");
  }
  if (const uint64_t more = listing.skipped - listing.first_skipped.size(); more > 0) {
    notices << concat("skipped ", more, " more like those\n");
  }
  options.name_line = [&](uint64_t line) {
    return concat("line ", line % (uint64_t{1} << kLineBits), " of ",
                  printable(listing.ranges[line >> kLineBits].name));
  };
  hashes::Builder builder(std::move(options));
  HashGaps gaps;
  {
    Progress progress("reading", listing.ranges.size());
    for (uint64_t i = 0; i < listing.ranges.size(); ++i, progress.advance(1)) {
      const RangeFile& range = listing.ranges[i];
      InputStream input(File::open(folder.path / range.name));
      input.take_as_text(folder.encoding);
      naming_input(input.name(),
                   [&] { read_list(input, range.prefix, i << kLineBits, builder, gaps); });
    }
  }
  Built built =
      naming_input(folder.path.string(), [&] { return finish(builder, gaps, force, sink); });
  if (const size_t all = size_t{1} << (4 * kPrefixDigits); distinct < all) {
    notices << concat("the folder has ", distinct, " of the ", all, " ranges\n");
  }
  return built;
}

}  // namespace blindfetch
