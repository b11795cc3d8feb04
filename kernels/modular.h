// Scalar modular arithmetic for both host and GPU. Nothing here branches on or divides its
// operands, so clients may pass secrets.
#pragma once

#include <cstdint>

#include "kernels/views.h"

namespace blindfetch {

__extension__ using Uint128 = unsigned __int128;

// Returns the upper 64 bits of the 128-bit product.
BLINDFETCH_ANYWHERE inline uint64_t multiply_high(uint64_t a, uint64_t b) {
  return static_cast<uint64_t>((Uint128{a} * b) >> 64U);
}

// Returns 1 if a >= b, or else 0. Their difference must be under 2^63.
BLINDFETCH_ANYWHERE inline uint64_t at_least(uint64_t a, uint64_t b) { return ~(a - b) >> 63U; }

// Reduces x from [0, 2 * bound) to [0, bound), for a bound of at most 2^31.
BLINDFETCH_ANYWHERE inline uint32_t reduce_once(uint32_t x, uint32_t bound) {
#ifdef __CUDA_ARCH__
  return min(x, x - bound);
#else
  const uint32_t less = x - bound;
  return less + (bound & (0U - (less >> 31U)));
#endif
}

// Reduces x from (-prime, prime) to [0, prime).
BLINDFETCH_ANYWHERE inline uint32_t residue_of(int32_t x, uint32_t prime) {
  return reduce_once(static_cast<uint32_t>(x) + prime, prime);
}

// Returns x * factor mod prime, in [0, 2 * prime), for any x, by Shoup's method. `quotient` must be
// floor(factor * 2^32 / prime).
BLINDFETCH_ANYWHERE inline uint32_t multiply_lazy(uint32_t x, uint32_t factor, uint32_t quotient,
                                                  uint32_t prime) {
  const auto estimate = static_cast<uint32_t>((uint64_t{x} * quotient) >> 32U);
  return (x * factor) - (estimate * prime);
}

// Returns the result of `multiply_lazy`, reduced to [0, prime).
BLINDFETCH_ANYWHERE inline uint32_t multiply_mod(uint32_t x, uint32_t factor, uint32_t quotient,
                                                 uint32_t prime) {
  return reduce_once(multiply_lazy(x, factor, quotient, prime), prime);
}

// Returns the residue, in [0, 2 * prime), of x taken as centred mod `modulus`, which is at most 2 *
// prime.
BLINDFETCH_ANYWHERE inline uint32_t lift_lazy(uint32_t x, uint32_t modulus, uint32_t prime) {
  return reduce_once(x + (modulus / 2), modulus) + prime - (modulus / 2);
}

// Returns a smaller sum with the same residue. `multiple` must be the greatest multiple of the
// prime that fits a word.
BLINDFETCH_ANYWHERE inline uint64_t fold_sum(uint64_t sum, uint32_t multiple) {
  return sum - (uint64_t{static_cast<uint32_t>(sum >> 32U)} * multiple);
}

// Exact division by a constant in [2, 2^62).
struct Divisor {
  // Returns the divisor for `value`. This divides, so the value must be public.
  static Divisor of(uint64_t value) {
    return {value, static_cast<uint64_t>((Uint128{1} << 64U) / value)};
  }

  // These return the quotient of any x, rounded down, and the remainder.
  BLINDFETCH_ANYWHERE uint64_t divide(uint64_t x) const {
    const uint64_t estimate = multiply_high(x, reciprocal);  // short by at most 1
    return estimate + at_least(x - (estimate * value), value);
  }

  BLINDFETCH_ANYWHERE uint64_t remainder(uint64_t x) const { return x - (divide(x) * value); }

  uint64_t value;
  uint64_t reciprocal;
};

// The Chinese remainder map of two primes.
struct PrimePair {
  // Returns the product of the primes.
  BLINDFETCH_ANYWHERE uint64_t modulus() const { return uint64_t{first} * second; }

  // Returns the integer in [0, modulus) with these residues.
  BLINDFETCH_ANYWHERE uint64_t compose(uint32_t x0, uint32_t x1) const {
    const uint32_t gap = x1 + cover - x0;
    return x0 + (uint64_t{first} * multiply_mod(gap, inverse, inverse_quotient, second));
  }

  // Returns the integer in (-modulus / 2, modulus / 2) with these residues.
  BLINDFETCH_ANYWHERE int64_t centred(uint32_t x0, uint32_t x1) const {
    const uint64_t x = compose(x0, x1);
    return static_cast<int64_t>(x - (modulus() & (0 - at_least(2 * x, modulus()))));
  }

  uint32_t first;
  uint32_t second;
  uint32_t cover;    // the least multiple of `second` above `first`
  uint32_t inverse;  // of `first`, mod `second`
  uint32_t inverse_quotient;
};

// The greatest and the least numbers that have four signed bytes as their digits in base 256.
inline constexpr int64_t kMostInSignedBytes = 0x7F7F7F7F;
inline constexpr int64_t kLeastInSignedBytes = -int64_t{0x80808080};

// Returns the four signed bytes b with sum(b[p] * 256^p) = word mod 2^32, packed into a word.
BLINDFETCH_ANYWHERE inline uint32_t signed_bytes(uint32_t word) {
  return (word + 0x80808080U) ^ 0x80808080U;
}

}  // namespace blindfetch
