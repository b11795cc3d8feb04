// Cuts a table's records into its slots.
#pragma once

#include "layouts/table/shape.h"

namespace blindfetch::table {

// Gives `sink` every slot, and returns the catalog, which only a packed table has. Each record is
// `width` cells.
Bytes write_slots(const Grouped& grouped, size_t width, const Shape& chosen, const SlotSink& sink);

}  // namespace blindfetch::table
