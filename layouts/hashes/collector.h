// Takes hashes and their counts in any order, and sorts them in memory that does not grow with
// them.
#pragma once

#include "layouts/entry_sorter.h"
#include "layouts/hashes/reader.h"
#include "layouts/layers.h"
#include "layouts/table/build_options.h"

namespace blindfetch::hashes {

// Returns how many low bits of each Mixed::home a database does without, so that the data for its
// updates is small. A batch code needs every entry in its exact home, and a delta may go into one.
constexpr uint32_t dropped_home_bits(bool is_delta, bool has_batch) {
  return is_delta || has_batch ? 0 : kDroppedHomeBits;
}

// The entries of a list, in the order of their homes.
struct Sorted {
  // Calls `visit` with each entry's input to `home_slot`, and its encoding.
  void for_each(const std::function<void(uint64_t home, ByteView entry)>& visit) const;

  Spool entries;  // each is its home hash, its size in a byte, and itself
  Spool groups;   // a table::Group for each entry, only for a batch code
  uint64_t count = 0;
  uint64_t bytes = 0;
};

class Collector {
 public:
  // Uses only the options for duplicates, batches, deltas, sorting and naming lines.
  // OnDuplicate::kAll adds up a hash's counts. With no algorithm, the first hash decides it.
  explicit Collector(table::BuildOptions options, std::optional<Algorithm> algorithm = {});

  // Takes a hash and its count, which is at most kMaxCount. `line` must rise from call to call. A
  // count of zero deletes the hash, unless it is also given another. Throws kInput unless the hash
  // has the algorithm's length.
  void add(ByteView hash, uint64_t count, uint64_t line);

  // Takes an entry that has been checked already. It stays unless an earlier layer has the hash.
  // With no count, it only hides those of the later layers.
  void carry_over(Layer layer, const Mixed& hash, std::optional<uint64_t> count);

  // Returns all the entries, once. Only a delta keeps those whose count is zero. Throws kInput for
  // a repeated hash that the options refuse.
  Sorted sort();

  // Returns what became of the hashes in Layer::kChange, after `sort`.
  const KeyCounts& counts() const { return counts_; }

  const table::BuildOptions& options() const { return options_; }
  Algorithm algorithm() const { return algorithm_.value_or(kSha1); }

 private:
  struct OpenEntry;

  uint64_t kept_home(uint64_t home) const;
  void add_repeat(OpenEntry& open, const Entry& entry) const;
  void close(const OpenEntry& open, Sorted& sorted);

  table::BuildOptions options_;
  std::optional<Algorithm> algorithm_;
  EntrySorter sorter_;
  uint64_t added_ = 0;
  KeyCounts counts_;
  Bytes encoded_;
};

}  // namespace blindfetch::hashes
