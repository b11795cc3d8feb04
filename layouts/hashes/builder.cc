#include "layouts/hashes/builder.h"

#include <utility>

#include "base/error.h"
#include "base/progress.h"

namespace blindfetch::hashes {
namespace {

// About 240 entries. With a tenth of the room free, hardly any overflow past the next slot.
constexpr uint64_t kSlotSize = 2048;
constexpr uint64_t kLeastContents = 120;

}  // namespace

Builder::Builder(table::BuildOptions options, std::optional<Algorithm> algorithm)
    : Collector(std::move(options), algorithm) {
  const uint64_t least = kLeastContents + this->options().check_bytes;
  if (const uint64_t size = this->options().slot_size;
      size != 0 && (size < least || size > kMaxSearchedBytes / 4)) {
    fail(ErrorKind::kInput, "--slot-size for hashes must be from ", least, " to ",
         format_size(kMaxSearchedBytes / 4));
  }
}

table::SlotShape Builder::shape_for(const Sorted& sorted) const {
  const uint64_t check_bytes = options().check_bytes;
  if (options().batch_keys != 0) {
    return table::choose_batch_shape(sorted.groups, {options().batch_keys, options().slot_size,
                                                     kMaxSearchedBytes, check_bytes, check_bytes});
  }
  const uint64_t snug =
      std::clamp(sorted.bytes + check_bytes, kLeastContents + check_bytes, kSlotSize);
  const uint64_t capacity = (options().slot_size == 0 ? snug : options().slot_size) - check_bytes;
  // The end of a slot is half an entry short, on average.
  const uint64_t home_slots =
      sorted.bytes <= capacity ? 1
                               : divide_up(sorted.bytes * 10, (capacity - kFingerprintBytes) * 9);
  return {capacity + check_bytes, home_slots};
}

Built Builder::finish(const SlotSink& sink) {
  const Sorted sorted = sort();
  const auto [slot_size, home_slots] = shape_for(sorted);
  const uint64_t capacity = slot_size - options().check_bytes;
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
  const auto homes = std::make_shared<Spool>(kMiB, options().scratch_folder);
  uint64_t last_hash = 0;
  Bytes rise;
  const uint32_t dropped = dropped_home_bits(options().is_delta, options().batch_keys != 0);
  sorted.for_each([&](uint64_t hash, ByteView entry) {
    // The dropped bits may decide between two homes, and a look-up from either must find it.
    const uint64_t home = home_slot(hash, home_slots);
    const uint64_t last_home = home_slot(hash | ((uint64_t{1} << dropped) - 1), home_slots);
    while (slots < last_home || slot.size() + entry.size() > capacity) flush();
    append(slot, entry);
    reach = std::max(reach, slots - home + 1);
    rise.clear();
    append_varint(rise, (hash - std::exchange(last_hash, hash)) >> dropped);
    homes->append(rise);
    progress.advance(1);
  });
  while (!slot.empty() || slots < home_slots) flush();
  if (reach * slot_size > kMaxSearchedBytes) {
    fail(ErrorKind::kInput, "too many of these hashes crowd into one slot");
  }

  v1::Manifest manifest;
  manifest.set_layout(std::string(kName));
  manifest.set_layout_revision(options().is_delta ? kRevision : 1);
  manifest.set_key_hash(std::string(kKeyHash));
  manifest.set_key_format(std::string(kKeyFormat));
  manifest.set_slots_per_lookup(reach);
  manifest.set_record_count(sorted.count);
  manifest.mutable_hashes()->set_algorithm(std::string(algorithm().name));
  manifest.mutable_hashes()->set_home_slots(home_slots);
  return {manifest, {}, homes->source().owning(homes)};
}

}  // namespace blindfetch::hashes
