// The Damgard-Jurik cryptosystem's public side. At level s, a plaintext m mod N^s becomes
// (1 + N)^m * r^(N^s) mod N^(s + 1). Level 1 is Paillier's.
#pragma once

#include <gmpxx.h>

#include "base/bytes.h"

namespace blindfetch::damgard_jurik {

using Integer = mpz_class;

// The length of N that gives 128-bit security.
inline constexpr uint32_t kModulusBits = 3072;

// Returns the number that the bytes hold, least significant byte first.
Integer read_integer(ByteView bytes);

// Fills `bytes` with a number, least significant byte first, and drops what does not fit.
void write_integer(const Integer& value, ByteSpan bytes);

// Returns base^exponent over the integers.
Integer power(const Integer& base, size_t exponent);

// Returns value mod modulus, in [0, modulus) whatever the value's sign.
Integer reduced(const Integer& value, const Integer& modulus);

// Returns (1 + small)^exponent mod modulus. small^(level + 1) must be a multiple of the modulus, so
// that the binomial sum ends after that many terms.
Integer power_near_one(const Integer& small, const Integer& exponent, size_t level,
                       const Integer& modulus);

}  // namespace blindfetch::damgard_jurik
