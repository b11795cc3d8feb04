// Preparing a database for `lwe`: everything about packing that does not depend on the query.
#pragma once

#include "host/scheduler/prepared_tiles.h"
#include "schemes/lwe/matrix.h"

namespace blindfetch::lwe {

// Returns how to make a tile for each range of columns. The tile holds the range's kPackingRows
// packing rows, which a query's rotation key multiplies. Its metadata is a factor for each group,
// which the conjugation key multiplies, and then a word of the groups' masks for each column.
TileSpec packing_spec(MemoryManager& memory_manager, const Matrix& matrix,
                      std::vector<Stripe> ranges, size_t tile_bytes);

// Returns the bytes of those factors for this many columns.
constexpr size_t digit_bytes(size_t columns) {
  return columns / kDegree * kFactorWords * sizeof(uint32_t);
}

}  // namespace blindfetch::lwe
