// How many records each partition of a table has, as a delta changes them.
#pragma once

#include <map>

#include "layouts/table/partitions.h"

namespace blindfetch {

// It does nothing for a table that has no partition column.
class PartitionSizes {
 public:
  PartitionSizes(const v1::TableLayout& schema, const v1::PartitionList& earlier)
      : column_(schema), is_partitioned_(!schema.partition_column().empty()) {
    for (const auto& entry : earlier.entries()) sizes_[entry.value()] = entry.record_count();
  }

  // Counts that one key's records were replaced. Throws as PartitionColumn::values does.
  void replace(std::span<const Record> before, std::span<const Record> after) {
    if (!is_partitioned_) return;
    for (const Record& record : after) {
      for (const std::string& value : column_.values(record)) ++sizes_[value];
    }
    for (const Record& record : before) {
      for (const std::string& value : column_.values(record)) {
        if (--sizes_[value] == 0) sizes_.erase(value);
      }
    }
  }

  // Returns the partitions that have records. Throws kInput if they are too many.
  v1::PartitionList list() const {
    column_.require_few(sizes_.size());
    v1::PartitionList all;
    for (const auto& [value, records] : sizes_) {
      v1::PartitionList::Entry& entry = *all.add_entries();
      entry.set_value(value);
      entry.set_record_count(records);
    }
    return all;
  }

 private:
  table::PartitionColumn column_;
  bool is_partitioned_;
  std::map<std::string, uint64_t> sizes_;
};

}  // namespace blindfetch
