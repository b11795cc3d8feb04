// Preparing a database for `lwe`: everything about packing that does not depend on the query.
#pragma once

#include "host/preparation.h"
#include "kernels/buffer.h"
#include "schemes/lwe/params.h"

namespace blindfetch::lwe {

inline constexpr size_t kFactorWords = 2 * kPolyWords;

struct PreparedStripe {
  ByteMatrix data;
  ByteMatrix packing;            // kPackingRows rows, which the rotation key multiplies
  Buffer<uint32_t> last_digits;  // a factor for each group of columns, for the other key
  Bytes mask;                    // this stripe's share of the preamble
};

// Advances `progress` by `prepare_work` in all.
PreparedStripe prepare_stripe(Device& device, const RingView& ring, const Params& params,
                              ByteMatrix data, Preparation& progress);

// In units of a byte loaded, which transforming takes about four times as long as.
inline uint64_t prepare_work(const Params& params, uint64_t columns) {
  return 4 * (params.rows() + (2 * kPackingRows)) * columns;
}

}  // namespace blindfetch::lwe
