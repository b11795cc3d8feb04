// Builds a table's slots from records in any order, in memory that does not grow with them.
#pragma once

#include "layouts/table/collector.h"
#include "layouts/table/uneven.h"

namespace blindfetch::table {

// These throw kInput if the options' slot size, or a shape's look-up, is past a table's limits.
void require_slot_size(const BuildOptions& options);
void require_held(const Shape& shape);

// Returns the shape for records as they are, which suits a batch code if the options have one.
PricedShape shape_for(const Grouped& grouped, const BuildOptions& options);

class Builder : public Collector {
 public:
  // Throws as Collector does, and kInput for a slot size that is out of range.
  Builder(BuildOptions options, const v1::TableLayout& schema);

  // Gives `sink` every slot, and returns the layout's part of the manifest and any catalog. Throws
  // as `group` does, and kInput if a look-up would be too large.
  Built finish(const SlotSink& sink, const KeptSink& kept = nullptr);

  // Returns the keys that set the price, once it has finished.
  const CostlyKeys& costly_keys() const { return costly_keys_; }

 private:
  CostlyKeys costly_keys_;
};

}  // namespace blindfetch::table
