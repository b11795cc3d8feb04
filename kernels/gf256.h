// GF(2^8) modulo x^8 + x^4 + x^3 + x + 1, the field of AES and of the GFNI instructions. Nothing
// here branches on or indexes by its operands.
#pragma once

#include <cstdint>

#include "kernels/views.h"

namespace blindfetch::gf256 {

// Multiplies each of a word's four bytes by x.
BLINDFETCH_ANYWHERE constexpr uint32_t times_x(uint32_t bytes) {
  return ((bytes & 0x7F7F7F7FU) << 1U) ^ (((bytes >> 7U) & 0x01010101U) * 0x1B);
}

// Returns the product of two elements, which must be below 256.
BLINDFETCH_ANYWHERE constexpr uint8_t multiply(uint32_t a, uint32_t b) {
  uint32_t product = 0;
  for (uint32_t bit = 0; bit < 8; ++bit, a = times_x(a)) product ^= a & (0 - ((b >> bit) & 1U));
  return static_cast<uint8_t>(product);
}

}  // namespace blindfetch::gf256
