// Builds the slots of a list of hashes in any order, in memory that does not grow with it.
#pragma once

#include "layouts/hashes/collector.h"
#include "layouts/table/batch_shape.h"

namespace blindfetch::hashes {

class Builder : public Collector {
 public:
  // Also uses the options' slot size, and throws kInput if that is out of range.
  explicit Builder(table::BuildOptions options, std::optional<Algorithm> algorithm = {});

  // Gives `sink` every slot, and returns the layout's part of the manifest and the data for
  // updates. Throws as `sort` does, and kInput if too many hashes crowd into one slot.
  Built finish(const SlotSink& sink);

 private:
  table::SlotShape shape_for(const Sorted& sorted) const;
};

}  // namespace blindfetch::hashes
