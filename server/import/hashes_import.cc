#include "server/import/hashes_import.h"

#include <algorithm>
#include <sstream>

#include "base/text.h"
#include "server/import/line_reader.h"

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

// Files that were joined have a byte-order mark at each joint.
std::string_view bare(std::string_view line) {
  while (line.starts_with(kByteOrderMark)) line = without_mark(line);
  return trim_ascii(line);
}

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
  const std::string_view start = bare(input.start());
  return parse(prefix, bare(start.substr(0, start.find_first_of("\r\n")))).has_value();
}

void read_list(InputStream& input, std::string_view prefix, uint64_t before,
               hashes::Builder& builder) {
  for (LineReader lines(input); lines.next();) {
    const std::string_view line = bare(lines.line());
    if (line.empty()) continue;
    const std::optional<Counted> counted = parse(prefix, line);
    if (!counted) {
      fail_at_line(lines.number(), quote(line), " is not ", 40 - prefix.size(), " or ",
                   32 - prefix.size(), " hex digits, a colon and a count");
    }
    builder.add(counted->hash, counted->count, before + lines.number());
  }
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
  const auto is_aside = [](const std::string& name) {
    return name.starts_with('.') || name.ends_with(".index") || name.ends_with(".bfdb");
  };
  if (listing.ranges.empty() || !std::ranges::all_of(listing.others, is_aside)) return false;
  InputStream first(File::open(folder.path / listing.ranges[0]), named_gzip(listing.ranges[0]));
  std::ostringstream unheard;
  first.take_as_text(folder.encoding, unheard);
  return starts_with_hash(first, listing.ranges[0].substr(0, kPrefixDigits));
}

v1::Manifest build_hashes(InputStream& input, const table::BuildOptions& options,
                          const SlotSink& sink) {
  hashes::Builder builder(options, [](uint64_t line) { return concat("line ", line); });
  return naming_input(input.name(), [&] {
    read_list(input, "", 0, builder);
    return builder.finish(sink);
  });
}

v1::Manifest build_hashes(const RangeFolder& folder, const table::BuildOptions& options,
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
  {
    Progress progress("reading", listing.ranges.size());
    for (uint64_t i = 0; i < listing.ranges.size(); ++i, progress.advance(1)) {
      const std::string& name = listing.ranges[i];
      InputStream input(File::open(folder.path / name), named_gzip(name));
      input.take_as_text(folder.encoding, notices);
      naming_input(input.name(), [&] {
        read_list(input, name.substr(0, kPrefixDigits), i << kLineBits, builder);
      });
    }
  }
  if (const size_t all = size_t{1} << (4 * kPrefixDigits); listing.ranges.size() < all) {
    notices << concat("the folder has ", listing.ranges.size(), " of the ", all,
                      " ranges; hashes in the others will be absent\n");
  }
  return naming_input(folder.path.string(), [&] { return builder.finish(sink); });
}

}  // namespace blindfetch
