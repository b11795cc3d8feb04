// Builds a log's slots from its leaves, with one subtree in memory at a time.
#pragma once

#include <filesystem>

#include "base/spool.h"
#include "layouts/layout.h"

namespace blindfetch::ct_log {

class Builder {
 public:
  explicit Builder(const std::filesystem::path& scratch_folder)
      : scratch_folder_(scratch_folder), hashes_(8 * kMiB, scratch_folder) {}

  void add(ByteView leaf) { hashes_.append(merkle::leaf_hash(leaf)); }
  // A `slot_size` of zero is chosen.
  Built finish(uint64_t slot_size, const SlotSink& sink) const;

 private:
  std::filesystem::path scratch_folder_;
  Spool hashes_;
};

}  // namespace blindfetch::ct_log
