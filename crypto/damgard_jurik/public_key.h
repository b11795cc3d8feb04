// The Damgard-Jurik cryptosystem's public side. At level s, a plaintext m mod N^s becomes
// (1 + N)^m * r^(N^s) mod N^(s + 1). Level 1 is Paillier's.
#pragma once

#include <gmpxx.h>

#include "base/bytes.h"

namespace blindfetch::damgard_jurik {

using Integer = mpz_class;

// For 128-bit security.
inline constexpr uint32_t kModulusBits = 3072;

// Least significant byte first. Writing drops what does not fit.
Integer read_integer(ByteView bytes);
void write_integer(const Integer& value, ByteSpan bytes);

Integer power(const Integer& base, size_t exponent);
// In [0, modulus), whatever the sign.
Integer reduced(const Integer& value, const Integer& modulus);

// (1 + small)^exponent, where small^(level + 1) is a multiple of the modulus: so the binomial sum
// ends after that many terms.
Integer power_near_one(const Integer& small, const Integer& exponent, size_t level,
                       const Integer& modulus);

}  // namespace blindfetch::damgard_jurik
