// The slots as elements, which is how the RLWE and tree schemes see them. An element is a run of
// slots that one query fetches, and each starts `aggregation` slots after the one before. They
// overlap, so that every look-up lies within one.
#pragma once

#include <algorithm>

#include "proto/manifest.h"
#include "schemes/api/options.h"

namespace blindfetch {

inline constexpr SchemeOption kAggregationOption{
    .flag = "--aggregation", .help = "Slots that are fetched as one", .most = uint64_t{1} << 32U};
inline constexpr SchemeOption kDimensionsOption{
    .flag = "--dimensions", .help = "The depth of recursion", .most = 4};

// Returns how many elements the database has. A look-up from slot s wants element s / aggregation.
inline uint64_t element_count(const v1::Manifest& manifest, uint64_t aggregation) {
  return ((manifest.slot_count() - manifest.slots_per_lookup()) / aggregation) + 1;
}

// Returns the bytes in one element, which are at most those of the whole database.
inline uint64_t element_size(const v1::Manifest& manifest, uint64_t aggregation) {
  return std::min(((aggregation - 1) * manifest.slot_size()) + lookup_bytes(manifest),
                  database_bytes(manifest));
}

}  // namespace blindfetch
