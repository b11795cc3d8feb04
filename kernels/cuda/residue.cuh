// Numbers the residues of a grid of polynomials, so that a kernel can give one to each block.
#pragma once

#include <cuda_runtime.h>

#include "kernels/ring.h"

namespace blindfetch::gpu {

// The place of one polynomial's `degree` words mod one prime.
struct Residue {
  // Finds the residue with this number in a grid of `shape`; primes vary fastest, then columns.
  // Block numbers fit 32 bits, which spares the GPU a 64-bit division.
  __device__ Residue(const RingView& ring, const Polys& shape, uint32_t number)
      : prime(number % ring.prime_count),
        row(number / ring.prime_count / static_cast<uint32_t>(shape.columns)),
        column(number / ring.prime_count % static_cast<uint32_t>(shape.columns)),
        start(prime * ring.degree()) {}

  // Returns the address of this residue in a grid.
  __device__ uint32_t* in(const Polys& polys) const { return polys.at(row, column) + start; }

  size_t prime;  // the prime's index in the ring
  size_t row;
  size_t column;
  size_t start;  // in words, within the polynomial
};

}  // namespace blindfetch::gpu
