// Builds the slots of a list of hashes in any order, in memory that does not grow with it.
#pragma once

#include "layouts/hashes/reader.h"
#include "layouts/table/batch_shape.h"
#include "layouts/table/builder.h"

namespace blindfetch::hashes {

// Collects hashes and their counts, and then sorts them into slots.
class Builder {
 public:
  // Uses only the options for duplicates, the slot size, batches and sorting. OnDuplicate::kAll
  // adds up a hash's counts. `name_line` says where a line is, for errors. Throws kInput if the
  // slot size is out of range.
  Builder(table::BuildOptions options, std::function<std::string(uint64_t line)> name_line);

  // Takes a hash and its count, which is at most kMaxCount. `line` must rise from call to call.
  // Throws kInput unless the hash is as long as SHA-1's or NTLM's, and as the first one.
  void add(ByteView hash, uint64_t count, uint64_t line);
  // Gives `sink` every slot, and returns the layout's part of the manifest. Throws kInput for a
  // repeated hash that the options refuse, or if too many hashes crowd into one slot.
  v1::Manifest finish(const SlotSink& sink);

 private:
  struct Sorted {
    Spool entries;  // each is its home hash, its size in a byte, and itself
    Spool groups;   // a table::Group for each entry, only for a batch code
    uint64_t count = 0;
    uint64_t bytes = 0;
  };

  Sorted sort();
  table::SlotShape shape_for(const Sorted& sorted) const;

  table::BuildOptions options_;
  std::function<std::string(uint64_t)> name_line_;
  EntrySorter sorter_;
  Algorithm algorithm_ = kSha1;
  uint64_t added_ = 0;
};

}  // namespace blindfetch::hashes
