// The slots as elements, which is how the RLWE and tree schemes see them: a query selects one, and
// each starts `aggregation` slots after the last. They overlap, so that every look-up lies within
// one.
#pragma once

#include <algorithm>

#include "proto/manifest.h"
#include "schemes/api/options.h"

namespace blindfetch {

inline constexpr SchemeOption kAggregationOption{
    .flag = "--aggregation", .help = "Slots that are fetched as one", .most = uint64_t{1} << 32U};
inline constexpr SchemeOption kDimensionsOption{
    .flag = "--dimensions", .help = "The depth of recursion", .most = 4};

inline uint64_t element_count(const v1::Manifest& manifest, uint64_t aggregation) {
  return ((manifest.slot_count() - manifest.slots_per_lookup()) / aggregation) + 1;
}

inline uint64_t element_size(const v1::Manifest& manifest, uint64_t aggregation) {
  return std::min(((aggregation - 1) * manifest.slot_size()) + lookup_bytes(manifest),
                  database_bytes(manifest));
}

}  // namespace blindfetch
