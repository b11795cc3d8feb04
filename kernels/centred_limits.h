// The limits of Device::round_to_digit and Device::write_planes, which every device checks.
#pragma once

#include <algorithm>

#include "base/error.h"
#include "kernels/device.h"

namespace blindfetch {

// Throws a kInput Error unless every digit that `gadget` can give is within the limits.
inline void require_digits_fit(const RingView& ring, uint64_t gadget) {
  const PrimePair& pair = prime_pair(ring);
  const uint32_t limit = std::min({pair.first, pair.second, uint32_t{1} << 27U});
  if (gadget == 0 || ((pair.modulus() / 2) + (gadget / 2)) / gadget >= limit) {
    fail(ErrorKind::kInput, "a gadget of ", gadget, " does not give digits below ", limit);
  }
}

// Throws a kInput Error unless the planes begin and end where the devices' layouts need them to.
inline void require_planes_aligned(size_t first_column, const Polys& polys) {
  if (first_column % ByteMatrix::kBlockColumns != 0 || polys.columns % 16 != 0) {
    fail(ErrorKind::kInput, "planes of ", polys.columns, " rows at column ", first_column,
         " are not aligned to 16 rows and ", ByteMatrix::kBlockColumns, " columns");
  }
}

}  // namespace blindfetch
