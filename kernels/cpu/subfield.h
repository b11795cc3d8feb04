// GF(2^8) as pairs of elements of its subfield GF(2^4), which are nibbles.
//
// A byte is a + b * y, for a fixed y. Its three parts are a, b and a + b. By Karatsuba's identity,
// a product is a weighted sum of the three products of like parts:
//
//   (a + b y) (c + d y) = a c (1 + y) + b d (y + y^2) + (a + b) (c + d) y.
//
// A shuffle gives two products of nibbles in each byte. So three shuffles multiply by two factors,
// where the plain way takes four.
#pragma once

#include <cstddef>
#include <cstdint>

namespace blindfetch::cpu {

inline constexpr size_t kSubfieldParts = 3;

struct SubfieldTables {
  // Entry [f + 16 * g][n] has f * n in its low nibble, and g * n in its high one.
  alignas(64) uint8_t products[256][16];
  // A byte's part p is parts[p][its low nibble] ^ parts[p][16 + its high nibble].
  uint8_t parts[kSubfieldParts][32];
  // Entry [p][n] is the byte n times the weight of part p.
  uint8_t weighted[kSubfieldParts][16];
};
extern const SubfieldTables kSubfield;

}  // namespace blindfetch::cpu
