// Encrypts the values of keys on every core, and builds slots of the entries, in memory that does
// not grow with them.
#pragma once

#include "base/thread_pool.h"
#include "layouts/hiding/owner_secret.h"
#include "layouts/table/builder.h"

namespace blindfetch::hiding {

class Builder {
 public:
  // Uses the options that shape a table's slots. `secret` and `pool` must outlive it.
  Builder(const OwnerSecret& secret, std::string label, table::BuildOptions options,
          ThreadPool& pool);

  // Takes a key, as its input to the OPRF, and its value, which must not be empty.
  void add(const Digest& input, ByteView value);

  // Gives `sink` every slot. Takes the manifest of the same records unhidden, and returns the
  // layout's part of the new one. Throws kInput if a look-up would be too large.
  v1::Manifest finish(v1::Manifest manifest, const SlotSink& sink);

 private:
  struct Pending {
    Digest input;
    Bytes value;  // and then its entry, as a cell
    uint64_t home = 0;
  };

  void seal_pending();

  const OwnerSecret& secret_;
  std::string label_;
  table::BuildOptions options_;
  ThreadPool& pool_;
  std::vector<Pending> pending_;
  uint64_t pending_bytes_ = 0;
  EntrySorter sorter_;
  uint64_t added_ = 0;
};

}  // namespace blindfetch::hiding
