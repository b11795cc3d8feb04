// Ring matrices in line order (see isa_kernels.h): filling them, and the product that reads them.
#pragma once

#include "kernels/cpu/workers.h"
#include "kernels/device.h"

namespace blindfetch::cpu {

// These do what Device's functions of those names do, and are done when they return.
void write_plaintexts(Workers& workers, const RingView& ring, const RingMatrix& matrix,
                      size_t first_row, size_t first_column, const Plaintexts& plaintexts);

void ring_product(Workers& workers, const RingView& ring, const Polys& to, const Polys& vectors,
                  const RingMatrix& matrix, Output output);

}  // namespace blindfetch::cpu
