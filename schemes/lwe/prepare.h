// Preparing a database for `lwe`: everything about packing that does not depend on the query.
#pragma once

#include "host/scheduler/prepared_tiles.h"
#include "host/storage/slot_matrix.h"
#include "schemes/lwe/params.h"

namespace blindfetch::lwe {

inline constexpr size_t kFactorWords = 2 * kPolyWords;

inline SlotView slot_view(const Params& params) {
  return {params.run_bytes(), params.run_bytes(), params.rows(), params.columns()};
}

// A tile for each range of columns: its kPackingRows rows, which the rotation key multiplies. Its
// note is a factor for each group of columns, for the other key, and then its share of the mask.
TileSpec packing_spec(MemoryManager& memory_manager, std::shared_ptr<const Database> database,
                      const Params& params, std::vector<Stripe> ranges, size_t tile_bytes);

constexpr size_t digit_bytes(size_t columns) {
  return columns / kDegree * kFactorWords * sizeof(uint32_t);
}

}  // namespace blindfetch::lwe
