// Which partitions of a table a record is in.
#pragma once

#include <set>

#include "layouts/table/cells.h"

namespace blindfetch::table {

// A partition is the table of the records with one value in the partition column. There is a limit
// because every scheme is prepared for each partition.
inline constexpr size_t kMaxPartitions = 1024;

// Reads the partition column of records.
class PartitionColumn {
 public:
  explicit PartitionColumn(const v1::TableLayout& schema)
      : name_(schema.partition_column()), column_(schema, name_) {}

  // Returns the names of a record's partitions, given the cells that the input had. A JSON object
  // without the member is in the partition whose name is empty. Throws kInput for a name that is
  // unfit or too long, and kVerification for malformed JSON.
  std::set<std::string> values(std::span<const std::string> cells) const;

  // Returns whether the record has the column or the member at all.
  bool is_in(std::span<const std::string> cells) const { return !column_.texts(cells).empty(); }

  // Removes the records of other partitions from an answer. It never throws.
  void narrow(Answer& answer, const std::string& value) const;

  // Throws kInput if a table may not have that many partitions.
  void require_few(size_t count) const;

 private:
  std::string name_;
  Column column_;
};

}  // namespace blindfetch::table
