#include "ingest/updates/full_pages.h"

#include <algorithm>
#include <set>

namespace blindfetch {
namespace {

constexpr uint64_t kMostTombstonesInAPage = 1024;

// Reads the keys of a base's slots, and remembers the last few slots.
class SlotKeys {
 public:
  explicit SlotKeys(const StoredTable& base) : base_(base) {}

  // Returns a slot's distinct keys in order. They are valid until the next call.
  const std::vector<std::string>& of(uint64_t slot) {
    constexpr size_t kRemembered = 8;
    if (const auto known = slots_.find(slot); known != slots_.end()) return known->second;
    if (slots_.size() == kRemembered) slots_.erase(slots_.begin());
    std::vector<std::string>& keys = slots_[slot];
    base_.for_each_in_slot(slot, [&](std::string_view key, table::StoredCells /*cells*/) {
      if (keys.empty() || keys.back() != key) keys.emplace_back(key);
    });
    return keys;
  }

 private:
  const StoredTable& base_;
  std::map<uint64_t, std::vector<std::string>> slots_;
};

// Fills in the key before each deleted one, and returns the slots that repeat any of them. Those
// are the slots before one that has such a key among its first `ahead`.
std::set<uint64_t> slots_left_short(const StoredTable& base, SlotKeys& keys,
                                    sorted::Tombstones& tombstones, uint64_t ahead) {
  std::set<uint64_t> short_slots;
  for (auto& [deleted, before] : tombstones) {
    for (uint64_t slot = base.slot_of(deleted);; short_slots.insert(--slot)) {
      const std::vector<std::string>& held = keys.of(slot);
      const auto place =
          static_cast<size_t>(std::ranges::lower_bound(held, deleted) - held.begin());
      if (place > 0) before = held[place - 1];
      if (slot == 0 || place >= ahead) break;
    }
  }
  return short_slots;
}

}  // namespace

bool complete_pages(const StoredTable& base, sorted::Tombstones& tombstones,
                    const table::RecordVisitor& copy) {
  const uint64_t ahead = base.manifest().table().page_keys() + 1;
  SlotKeys keys(base);
  std::map<uint64_t, std::set<std::string, std::less<>>> wanted;  // by their own slots
  for (const uint64_t short_slot : slots_left_short(base, keys, tombstones, ahead)) {
    uint64_t kept = 0;
    uint64_t deleted = 0;
    for (uint64_t slot = short_slot + 1; kept < ahead && slot < base.manifest().slot_count();
         ++slot) {
      for (const std::string& key : keys.of(slot)) {
        if (kept == ahead || base.slot_of(key) != slot) break;
        if (tombstones.contains(key)) {
          ++deleted;
        } else if (++kept + deleted > ahead) {
          wanted[slot].insert(key);
        }
      }
      if (deleted > kMostTombstonesInAPage) return false;
    }
  }
  for (const auto& [slot, some] : wanted) {
    base.for_each_in_slot(slot, [&some = some, &copy](std::string_view key, auto cells) {
      if (some.contains(key)) copy(key, cells);
    });
  }
  return true;
}

}  // namespace blindfetch
