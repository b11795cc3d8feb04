// Preparing a database for `lwe`: everything about packing that does not depend on the query.
#pragma once

#include "host/scheduler/prepared_tiles.h"
#include "host/storage/slot_matrix.h"
#include "schemes/lwe/params.h"

namespace blindfetch::lwe {

// The words of a factor: a polynomial in NTT form, and then the quotients that speed its products.
inline constexpr size_t kFactorWords = 2 * kPolyWords;

// Returns how the slots are laid out as the rows of the scheme's matrix.
inline SlotView slot_view(const Params& params) {
  return {params.run_bytes(), params.run_bytes(), params.rows(), params.columns()};
}

// Returns how to make a tile for each range of columns. The tile holds the range's kPackingRows
// packing rows, which a query's rotation key multiplies. Its metadata is a factor for each group of
// kDegree columns, which the conjugation key multiplies, and then the range's part of the mask.
TileSpec packing_spec(MemoryManager& memory_manager, std::shared_ptr<const Database> database,
                      const Params& params, std::vector<Stripe> ranges, size_t tile_bytes);

// Returns the bytes of those factors for this many columns.
constexpr size_t digit_bytes(size_t columns) {
  return columns / kDegree * kFactorWords * sizeof(uint32_t);
}

}  // namespace blindfetch::lwe
