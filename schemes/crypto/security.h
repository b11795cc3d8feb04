// The client's own table of lattice parameters that reach 128-bit security.
#pragma once

#include <cstdint>

namespace blindfetch {

// The largest log2 of the whole modulus for a ternary secret and errors of deviation 3.2, from the
// 2024 homomorphic encryption security guidelines. Zero for a degree that has no safe modulus here.
constexpr uint32_t max_modulus_bits(uint64_t degree) {
  switch (degree) {
    case 2048:
      return 53;
    case 4096:
      return 106;
    case 8192:
      return 214;
    case 16384:
      return 430;
    default:
      return 0;
  }
}

}  // namespace blindfetch
