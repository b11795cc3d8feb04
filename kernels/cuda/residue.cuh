// Numbers the residues of a grid of polynomials, so that a kernel can give one to each block.
#pragma once

#include <cuda_runtime.h>

#include "kernels/ring.h"

namespace blindfetch::gpu {

struct Residue {
  // Block numbers fit 32 bits, which spares the GPU a 64-bit division.
  __device__ Residue(const RingView& ring, const Polys& shape, uint32_t number)
      : prime(number % ring.prime_count),
        row(number / ring.prime_count / static_cast<uint32_t>(shape.columns)),
        column(number / ring.prime_count % static_cast<uint32_t>(shape.columns)),
        start(prime * ring.degree()) {}

  __device__ uint32_t* in(const Polys& polys) const { return polys.at(row, column) + start; }

  size_t prime;
  size_t row;
  size_t column;
  size_t start;
};

}  // namespace blindfetch::gpu
