// Builds the slots of sorted keys or of ranges, from records in any order.
#pragma once

#include <map>

#include "layouts/sorted/pager.h"
#include "layouts/table/collector.h"

namespace blindfetch::sorted {

inline constexpr uint64_t kDefaultPageKeys = 20;

// For each key that a delta deletes, the key before it in the base, or an empty string.
using Tombstones = std::map<std::string, std::string, std::less<>>;

class Builder : public table::Collector {
 public:
  // The key format kRangeFormat builds ranges, and any other builds keys in pages of `page_keys`.
  // Throws kInput for an option that is out of range.
  Builder(table::BuildOptions options, const v1::TableLayout& schema, uint64_t page_keys);

  // Gives `sink` every slot, and returns the layout's part of the manifest, and the catalog. A
  // delta of keys must be given its tombstones. Throws as `group` does, and kInput if one look-up
  // would need too many records; it has then given `sink` nothing.
  Built finish(const SlotSink& sink, Tombstones tombstones = {});

 private:
  using Keys = std::vector<std::shared_ptr<const KeyRecords>>;

  bool has_ranges() const { return page_keys_ == 0; }
  PagerLimits limits_for(uint64_t slot_size) const;
  void for_each_start(const table::Grouped& grouped,
                      const std::function<void(const Keys&)>& visit) const;
  uint64_t choose_slot_size(const table::Grouped& grouped) const;
  [[noreturn]] void refuse_crowd(const KeyRecords& key, uint64_t slot_size) const;

  uint64_t page_keys_;  // zero for ranges
  Tombstones tombstones_;
};

}  // namespace blindfetch::sorted
