// Builds the slots of a list of hashes in any order, in memory that does not grow with it.
#pragma once

#include "layouts/hashes/reader.h"
#include "layouts/table/builder.h"

namespace blindfetch::hashes {

class Builder {
 public:
  // Of the options it takes those of duplicates, slots and sorting. kAll adds a hash's counts up.
  // `name_line` says where a line is, for errors.
  Builder(table::BuildOptions options, std::function<std::string(uint64_t line)> name_line);

  // `line` rises from call to call. The count is at most kMaxCount.
  void add(ByteView hash, uint64_t count, uint64_t line);
  v1::Manifest finish(const SlotSink& sink);

 private:
  struct Sorted {
    Spool entries;  // each is its home hash, its size in a byte, and itself
    uint64_t count = 0;
    uint64_t bytes = 0;
  };

  Sorted sort();

  table::BuildOptions options_;
  std::function<std::string(uint64_t)> name_line_;
  EntrySorter sorter_;
  Algorithm algorithm_ = kSha1;
  uint64_t added_ = 0;
};

}  // namespace blindfetch::hashes
