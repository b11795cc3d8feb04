// Builds the slots of sorted keys or of ranges, from records in any order.
#pragma once

#include <set>

#include "layouts/sorted/pager.h"
#include "layouts/table/collector.h"

namespace blindfetch::sorted {

inline constexpr uint64_t kDefaultPageKeys = 20;

class Builder {
 public:
  // The key format kRangeFormat builds ranges, and any other builds keys in pages of `page_keys`.
  // Throws kInput for an option that is out of range.
  Builder(table::BuildOptions options, const v1::TableLayout& schema, uint64_t page_keys);

  // Does as Collector::add.
  void add(std::string_view key, std::span<const std::string> cells, uint64_t line);

  // Gives `sink` every slot, and returns the layout's part of the manifest, and the catalog. Throws
  // as Collector::group does, and kInput if one look-up would need too many records.
  Built finish(const SlotSink& sink);

 private:
  using Keys = std::vector<std::shared_ptr<const KeyRecords>>;

  bool has_ranges() const { return page_keys_ == 0; }
  PagerLimits limits_for(uint64_t slot_size) const;
  void for_each_start(const table::Grouped& grouped,
                      const std::function<void(const Keys&)>& visit) const;
  uint64_t choose_slot_size(const table::Grouped& grouped) const;
  [[noreturn]] void refuse_crowd(const KeyRecords& key, uint64_t slot_size) const;

  table::Collector records_;
  uint64_t page_keys_;  // zero for ranges
  std::set<std::string_view> kinds_;
};

}  // namespace blindfetch::sorted
