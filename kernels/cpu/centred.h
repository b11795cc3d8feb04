// What is made of the centred coefficients of a ring of two primes: digits, and planes of bytes.
#pragma once

#include "kernels/cpu/workers.h"
#include "kernels/device.h"

namespace blindfetch::cpu {

// Each of these does what Device's function of that name does, and is done when it returns.
void round_to_digit(Workers& workers, const RingView& ring, const Polys& polys, uint64_t gadget);
bool write_planes(Workers& workers, const RingView& ring, ByteMatrix& matrix, size_t first_column,
                  const Polys& polys);

}  // namespace blindfetch::cpu
