#include "layouts/hashes/builder.h"

#include "base/error.h"
#include "base/progress.h"
#include "base/spool_reader.h"

namespace blindfetch::hashes {
namespace {

using table::OnDuplicate;

// About 240 entries. With a tenth of the room free, hardly any overflow past the next slot.
constexpr uint64_t kSlotSize = 2048;
constexpr uint64_t kLeastSlotSize = 128;

}  // namespace

Builder::Builder(table::BuildOptions options, std::function<std::string(uint64_t)> name_line)
    : options_(std::move(options)),
      name_line_(std::move(name_line)),
      sorter_(options_.sort_memory, options_.scratch_folder) {
  if (options_.slot_size != 0 &&
      (options_.slot_size < kLeastSlotSize || options_.slot_size > kMaxSearchedBytes / 4)) {
    fail(ErrorKind::kInput, "--slot-size for hashes must be from ", kLeastSlotSize, " to ",
         format_size(kMaxSearchedBytes / 4));
  }
}

void Builder::add(ByteView hash, uint64_t count, uint64_t line) {
  if (added_++ == 0 && hash.size() == kNtlm.bytes) algorithm_ = kNtlm;
  if (hash.size() != algorithm_.bytes) {
    fail(
        ErrorKind::kInput, name_line_(line), ": the hash has ", 2 * hash.size(), " digits, not ",
        added_ == 1 ? "SHA-1's 40 or NTLM's 32" : concat("the first one's ", 2 * algorithm_.bytes));
  }
  const Mixed mixed(hash);
  const std::array value{count};
  sorter_.add({mixed.home, line, text_of(mixed.fingerprint), bytes_of(value)});
}

Builder::Sorted Builder::sort() {
  Sorted sorted{Spool(kMiB, options_.scratch_folder), Spool(kMiB, options_.scratch_folder)};
  Progress progress("sorting", added_);
  Entry open{};
  std::string fingerprint;
  uint64_t count = 0;
  Bytes bytes;
  const auto close = [&] {
    if (fingerprint.empty()) return;
    bytes.clear();
    append_le(bytes, open.hash);
    bytes.push_back(0);
    append_varint(bytes, count + 1);
    append(bytes, bytes_of(fingerprint));
    const size_t size = bytes.size() - sizeof open.hash - 1;
    bytes[sizeof open.hash] = static_cast<uint8_t>(size);
    sorted.bytes += size;
    ++sorted.count;
    sorted.entries.append(bytes);
    if (options_.batch_keys != 0) {
      sorted.groups.append(bytes_of(std::array{table::Group{open.hash, size}}));
    }
  };
  sorter_.drain([&](const Entry& entry) {
    const auto value = load_le<uint64_t>(entry.value.data());
    if (entry.hash != open.hash || entry.key != fingerprint) {
      close();
      open = {entry.hash, entry.line};
      fingerprint = entry.key;
      count = value;
    } else if (options_.on_duplicate == OnDuplicate::kError ||
               (options_.on_duplicate == OnDuplicate::kAll && value > kMaxCount - count)) {
      fail(ErrorKind::kInput, name_line_(entry.line), " repeats the hash of ",
           name_line_(open.line), "; remove one, or choose --on-duplicate first or last");
    } else if (options_.on_duplicate != OnDuplicate::kFirst) {
      count = options_.on_duplicate == OnDuplicate::kAll ? count + value : value;
    }
    progress.advance(1);
  });
  close();
  return sorted;
}

table::SlotShape Builder::shape_for(const Sorted& sorted) const {
  if (options_.batch_keys != 0) {
    return table::choose_batch_shape(sorted.groups, {options_.batch_keys, options_.slot_size,
                                                     kMaxSearchedBytes, kSlotCheckBytes});
  }
  const uint64_t snug = std::clamp(sorted.bytes + kSlotCheckBytes, kLeastSlotSize, kSlotSize);
  const uint64_t capacity = (options_.slot_size == 0 ? snug : options_.slot_size) - kSlotCheckBytes;
  // The end of a slot is half an entry short, on average.
  const uint64_t home_slots =
      sorted.bytes <= capacity ? 1
                               : divide_up(sorted.bytes * 10, (capacity - kFingerprintBytes) * 9);
  return {capacity + kSlotCheckBytes, home_slots};
}

v1::Manifest Builder::finish(const SlotSink& sink) {
  const Sorted sorted = sort();
  const auto [slot_size, home_slots] = shape_for(sorted);
  const uint64_t capacity = slot_size - kSlotCheckBytes;
  Progress progress("writing", sorted.count);
  Bytes slot;
  uint64_t slots = 0;
  uint64_t reach = 1;
  const auto flush = [&] {
    slot.resize(capacity);
    sink(slot, true);
    slot.clear();
    ++slots;
  };
  for (SpoolReader reader(sorted.entries); reader.remaining() > 0; progress.advance(1)) {
    const uint64_t home =
        home_slot(load_le<uint64_t>(reader.take(sizeof(uint64_t)).data()), home_slots);
    const ByteView entry = reader.take(reader.take(1)[0]);
    while (slots < home || slot.size() + entry.size() > capacity) flush();
    append(slot, entry);
    reach = std::max(reach, slots - home + 1);
  }
  while (!slot.empty() || slots < home_slots) flush();
  if (reach * slot_size > kMaxSearchedBytes) {
    fail(ErrorKind::kInput, "too many of these hashes crowd into one slot");
  }

  v1::Manifest manifest;
  manifest.set_layout(std::string(kName));
  manifest.set_layout_revision(kRevision);
  manifest.set_key_hash(std::string(kKeyHash));
  manifest.set_key_format(std::string(kKeyFormat));
  manifest.set_slots_per_lookup(reach);
  manifest.set_record_count(sorted.count);
  manifest.mutable_hashes()->set_algorithm(std::string(algorithm_.name));
  manifest.mutable_hashes()->set_home_slots(home_slots);
  return manifest;
}

}  // namespace blindfetch::hashes
