// Factors for Device::multiply that scale a polynomial, and may shift it too.
#pragma once

#include <vector>

#include "kernels/buffer.h"

namespace blindfetch {

// The polynomial numerator / denominator * X^power. With a power of zero, its factor serves for
// coefficients as well as for NTT form.
struct Monomial {
  int32_t numerator;
  uint32_t denominator = 1;
  size_t power = 0;
};

// Returns the monomials as factors in NTT form, 2 * poly_words() words apart. `view` is the ring of
// `primes`, on the device.
Buffer<uint32_t> monomial_factors(Device& device, std::span<const uint32_t> primes,
                                  const RingView& view, const std::vector<Monomial>& monomials);

}  // namespace blindfetch
