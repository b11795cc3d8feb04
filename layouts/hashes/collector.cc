#include "layouts/hashes/collector.h"

#include <bit>

#include "base/error.h"
#include "base/progress.h"
#include "base/spool_reader.h"
#include "layouts/table/grouper.h"

namespace blindfetch::hashes {
namespace {

constexpr uint64_t kNoEntry = UINT64_MAX;  // in place of a count

// Most counts are small, so they are sorted without their high bytes of zero.
ByteView short_form(const uint64_t& count) {
  return bytes_of(std::span(&count, 1)).first(divide_up(std::bit_width(count), 8));
}

uint64_t count_in(const Entry& entry) {
  std::array<uint8_t, sizeof(uint64_t)> bytes{};
  std::ranges::copy(entry.value, bytes.begin());
  return load_le<uint64_t>(bytes.data());
}

}  // namespace

// The hash whose entries are being read.
struct Collector::OpenEntry {
  Mixed hash;
  uint64_t line;
  uint64_t count;
  std::optional<bool> had_earlier;  // once an entry of a later layer has come
};

void Sorted::for_each(const std::function<void(uint64_t, ByteView)>& visit) const {
  for (SpoolReader reader(entries); reader.remaining() > 0;) {
    const auto home = load_le<uint64_t>(reader.take(sizeof(uint64_t)).data());
    visit(home, reader.take(reader.take(1)[0]));
  }
}

Collector::Collector(table::BuildOptions options, std::optional<Algorithm> algorithm)
    : options_(std::move(options)),
      algorithm_(algorithm),
      sorter_(options_.sort_memory, options_.scratch_folder) {}

uint64_t Collector::kept_home(uint64_t home) const {
  const uint32_t dropped = dropped_home_bits(options_.is_delta, options_.batch_keys != 0);
  return home >> dropped << dropped;
}

void Collector::add(ByteView hash, uint64_t count, uint64_t line) {
  const bool is_first = !algorithm_;
  if (is_first) algorithm_ = hash.size() == kNtlm.bytes ? kNtlm : kSha1;
  if (hash.size() != algorithm().bytes) {
    fail(ErrorKind::kInput, options_.name_line(line), ": the hash has ", 2 * hash.size(),
         " digits, not ",
         is_first ? "SHA-1's 40 or NTLM's 32" : concat("the first one's ", 2 * algorithm().bytes));
  }
  const Mixed mixed(hash);
  ++added_;
  sorter_.add({kept_home(mixed.home), count == 0 ? line_in(Layer::kRemoval, added_) : line,
               text_of(mixed.fingerprint), short_form(count)});
}

void Collector::carry_over(Layer layer, const Mixed& hash, std::optional<uint64_t> count) {
  sorter_.add({kept_home(hash.home), line_in(layer, ++added_), text_of(hash.fingerprint),
               short_form(count.value_or(kNoEntry))});
}

void Collector::add_repeat(OpenEntry& open, const Entry& entry) const {
  using table::OnDuplicate;
  const auto count = count_in(entry);
  if (layer_of(entry.line) != Layer::kInput) {
    if (!open.had_earlier) open.had_earlier = count > 0;
  } else if (options_.on_duplicate == OnDuplicate::kError ||
             (options_.on_duplicate == OnDuplicate::kAll && count > kMaxCount - open.count)) {
    fail(ErrorKind::kInput, options_.name_line(entry.line), " repeats the hash of ",
         options_.name_line(open.line), "; remove one, or choose --on-duplicate first or last");
  } else if (options_.on_duplicate != OnDuplicate::kFirst) {
    open.count = options_.on_duplicate == OnDuplicate::kAll ? open.count + count : count;
  }
}

void Collector::close(const OpenEntry& open, Sorted& sorted) {
  if (open.count == kNoEntry) return;
  if (layer_of(open.line) == Layer::kChange) {
    counts_.add(open.had_earlier.value_or(false), open.count > 0);
  }
  if (open.count == 0 && !options_.is_delta) return;
  encoded_.clear();
  append_le(encoded_, open.hash.home);
  encoded_.push_back(0);
  append_varint(encoded_, open.count + 1);
  append(encoded_, open.hash.fingerprint);
  const size_t size = encoded_.size() - sizeof open.hash.home - 1;
  encoded_[sizeof open.hash.home] = static_cast<uint8_t>(size);
  sorted.bytes += size;
  ++sorted.count;
  sorted.entries.append(encoded_);
  if (options_.batch_keys != 0) {
    sorted.groups.append(bytes_of(std::array{table::Group{open.hash.home, size}}));
  }
}

Sorted Collector::sort() {
  Sorted sorted{Spool(kMiB, options_.scratch_folder), Spool(kMiB, options_.scratch_folder)};
  Progress progress("sorting", added_);
  std::optional<OpenEntry> open;
  sorter_.drain([&](const Entry& entry) {
    progress.advance(1);
    if (open && entry.hash == open->hash.home && entry.key == text_of(open->hash.fingerprint)) {
      add_repeat(*open, entry);
      return;
    }
    if (open) close(*open, sorted);
    open = {{entry.hash, bytes_of(entry.key)}, entry.line, count_in(entry)};
  });
  if (open) close(*open, sorted);
  return sorted;
}

}  // namespace blindfetch::hashes
