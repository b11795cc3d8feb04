// Builds a log's slots from its leaves, with one subtree in memory at a time.
#pragma once

#include <filesystem>

#include "base/spool.h"
#include "layouts/layout.h"

namespace blindfetch::ct_log {

// Collects the hashes of a log's leaves, and then writes the slots.
class Builder {
 public:
  // What does not fit in memory goes to nameless files in `scratch_folder`.
  explicit Builder(const std::filesystem::path& scratch_folder)
      : scratch_folder_(scratch_folder), hashes_(8 * kMiB, scratch_folder) {}

  // These take the log's next leaf, or its hash.
  void add(ByteView leaf) { add_hash(merkle::leaf_hash(leaf)); }
  void add_hash(const Digest& hash) { hashes_.append(hash); }
  // Returns the root of the leaves so far. It reads them all.
  Digest root() const;
  // Gives `sink` every slot, and returns the catalog and the layout's part of the manifest. With a
  // `slot_size` of zero, a slot holds 16 entries, or with a signature as many as fit 2 KiB if that
  // is more. Throws kInput if the size is out of range.
  Built finish(uint64_t slot_size, const SlotSink& sink,
               uint64_t check_bytes = kSlotCheckBytes) const;

 private:
  std::filesystem::path scratch_folder_;
  Spool hashes_;
};

}  // namespace blindfetch::ct_log
