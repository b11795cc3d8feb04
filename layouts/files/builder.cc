#include "layouts/files/builder.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "base/error.h"
#include "base/progress.h"
#include "base/text.h"
#include "layouts/files/reader.h"

namespace blindfetch::files {
namespace {

uint64_t choose_capacity(const std::vector<Source>& sources, uint64_t slot_size,
                         uint64_t check_bytes) {
  constexpr uint64_t kSmallestSlot = 256;
  const auto largest = std::ranges::max_element(sources, {}, &Source::size);
  const uint64_t least = (sources.empty() ? 0 : largest->size) + check_bytes;
  if (least > kMaxLookupBytes) {
    fail(ErrorKind::kInput, quote(largest->name), " has ", format_size(largest->size),
         ", and a file must be under ", format_size(kMaxLookupBytes), "; split it");
  }
  if (slot_size == 0) slot_size = std::max(least, least_chosen_slot(kSmallestSlot, check_bytes));
  if (slot_size < std::max(least, check_bytes + 1) || slot_size > kMaxLookupBytes) {
    fail(ErrorKind::kInput, "--slot-size must be from ", std::max(least, check_bytes + 1),
         " (the largest file and ", check_bytes, " check bytes) to ", format_size(kMaxLookupBytes));
  }
  return slot_size - check_bytes;
}

// From the largest down, each file goes where it leaves the least room. Returns each slot's files.
std::vector<std::vector<size_t>> fill_slots(const std::vector<Source>& sources, uint64_t capacity) {
  std::vector<size_t> order(sources.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t i) { return std::pair(~sources[i].size, i); });
  std::vector<std::vector<size_t>> slots(1);
  std::multimap<uint64_t, size_t> by_room{{capacity, 0}};
  for (const size_t i : order) {
    auto best = by_room.lower_bound(sources[i].size);
    if (best == by_room.end()) {
      best = by_room.emplace(capacity, slots.size());
      slots.emplace_back();
    }
    auto slot = by_room.extract(best);
    slots[slot.mapped()].push_back(i);
    slot.key() -= sources[i].size;
    by_room.insert(std::move(slot));
  }
  return slots;
}

}  // namespace

Built build(std::vector<Source> sources, uint64_t slot_size, const SlotSink& sink,
            uint64_t check_bytes) {
  std::ranges::sort(sources, {}, &Source::name);
  const uint64_t capacity = choose_capacity(sources, slot_size, check_bytes);
  const std::vector<std::vector<size_t>> slots = fill_slots(sources, capacity);

  Progress progress("writing", slots.size() * capacity);
  std::vector<Entry> entries(sources.size());
  uint64_t total = 0;
  for (size_t slot = 0; slot < slots.size(); ++slot) {
    uint64_t used = 0;
    for (const size_t i : slots[slot]) {
      entries[i] = {sources[i].name, slot, used, sources[i].size};
      sources[i].open().for_each_piece([&](ByteView piece) {
        sink(piece, false);
        progress.advance(piece.size());
      });
      used += sources[i].size;
    }
    pad_slot(sink, capacity - used);
    progress.advance(capacity - used);
    total += used;
  }

  Built built;
  for (const Entry& entry : entries) append_entry(built.catalog, entry);
  built.manifest.set_layout(std::string(kName));
  built.manifest.set_layout_revision(kRevision);
  built.manifest.set_key_format(std::string(kKeyFormat));
  built.manifest.set_slots_per_lookup(1);
  built.manifest.set_record_count(entries.size());
  built.manifest.mutable_files()->set_file_bytes(total);
  return built;
}

}  // namespace blindfetch::files
