#include "ingest/readers/hashes_import.h"

#include <algorithm>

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
  std::optional<Bytes> hash = prefix.empty() ? from_hex(line.substr(0, colon))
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

void read_list(InputStream& input, std::string_view prefix, uint64_t before,
               hashes::Builder& builder, HashGaps& gaps) {
  for (LineReader lines(input); lines.next();) {
    const std::string_view line = trim_ascii(lines.line());
    if (line.empty()) continue;
    const std::optional<Counted> counted = parse(prefix, line);
    if (!counted) {
      fail_at_line(lines.number(), quote(line), " is not ", 40 - prefix.size(), " or ",
                   32 - prefix.size(), " hex digits, a colon and a count");
    }
    if (counted->count == 0) continue;  // the API pads its replies with made-up hashes
    builder.add(counted->hash, counted->count, before + lines.number());
    gaps.add(counted->hash);
  }
}

v1::Manifest finish(hashes::Builder& builder, const HashGaps& gaps, bool force,
                    const SlotSink& sink) {
  v1::Manifest manifest = builder.finish(sink);
  if (!force) gaps.require_none(manifest.record_count());
  return manifest;
}

struct Listing {
  explicit Listing(const fs::path& folder) {
    std::error_code error;
    for (fs::directory_iterator next(folder, error); !error && next != fs::directory_iterator();
         next.increment(error)) {
      std::string name = next->path().filename().string();
      std::error_code ignored;
      (is_range(name) && next->is_regular_file(ignored) ? ranges : others)
          .push_back(std::move(name));
    }
    if (error) fail(ErrorKind::kInput, "cannot read ", folder.string(), ": ", error.message());
    std::ranges::sort(ranges);
    std::ranges::sort(others);
  }

  static bool is_range(const std::string& name) {
    const std::string plain = ascii_lower(unzipped_name(name).string());
    return plain.size() >= kPrefixDigits && from_hex(plain.substr(0, kPrefixDigits) + '0') &&
           (plain.size() == kPrefixDigits || plain.substr(kPrefixDigits) == ".txt");
  }

  std::vector<std::string> ranges;
  std::vector<std::string> others;
};

}  // namespace

bool looks_like_hashes(InputStream& input) { return starts_with_hash(input, ""); }

bool looks_like_hashes(const RangeFolder& folder) {
  const Listing listing(folder.path);
  const auto is_ignorable = [](const std::string& name) {
    return name.starts_with('.') || name.ends_with(".index") || name.ends_with(".bfdb") ||
           name.ends_with(".bfdb.cache");
  };
  if (listing.ranges.empty() || !std::ranges::all_of(listing.others, is_ignorable)) return false;
  InputStream first(File::open(folder.path / listing.ranges[0]), {named_gzip(listing.ranges[0])});
  first.take_as_text(folder.encoding);
  return starts_with_hash(first, listing.ranges[0].substr(0, kPrefixDigits));
}

v1::Manifest build_hashes(InputStream& input, const table::BuildOptions& options, bool force,
                          const SlotSink& sink) {
  hashes::Builder builder(options, [](uint64_t line) { return concat("line ", line); });
  return naming_input(input.name(), [&] {
    HashGaps gaps;
    read_list(input, "", 0, builder, gaps);
    return finish(builder, gaps, force, sink);
  });
}

v1::Manifest build_hashes(const RangeFolder& folder, const table::BuildOptions& options, bool force,
                          const SlotSink& sink, std::ostream& notices) {
  const Listing listing(folder.path);
  if (listing.ranges.empty()) {
    fail(ErrorKind::kInput, folder.path.string(),
         " has no file named by five hex digits, as 0A1B2.txt is");
  }
  for (const std::string& name : listing.others) {
    notices << concat("skipped ", printable(name), ": it is not a file named by five hex digits\n");
  }
  hashes::Builder builder(options, [&](uint64_t line) {
    return concat("line ", line % (uint64_t{1} << kLineBits), " of ",
                  listing.ranges[line >> kLineBits]);
  });
  HashGaps gaps;
  {
    Progress progress("reading", listing.ranges.size());
    for (uint64_t i = 0; i < listing.ranges.size(); ++i, progress.advance(1)) {
      const std::string& name = listing.ranges[i];
      InputStream input(File::open(folder.path / name), {named_gzip(name)});
      input.take_as_text(folder.encoding);
      naming_input(input.name(), [&] {
        read_list(input, name.substr(0, kPrefixDigits), i << kLineBits, builder, gaps);
      });
    }
  }
  const v1::Manifest manifest =
      naming_input(folder.path.string(), [&] { return finish(builder, gaps, force, sink); });
  if (const size_t all = size_t{1} << (4 * kPrefixDigits); listing.ranges.size() < all) {
    notices << concat("the folder has ", listing.ranges.size(), " of the ", all, " ranges\n");
  }
  return manifest;
}

}  // namespace blindfetch
