// The client's own table of secure lattice parameters.
#pragma once

#include <array>
#include <cstdint>

namespace blindfetch {

inline constexpr std::array<uint32_t, 3> kSecurityLevels{128, 192, 256};

// Returns the highest of kSecurityLevels that a ring reaches with a ternary secret and errors of
// deviation 3.2, or zero if it reaches none or its degree is not in the table. The limits on the
// whole modulus are those of the 2024 homomorphic encryption security guidelines.
constexpr uint32_t security_level(uint64_t degree, double modulus_bits) {
  struct Limits {
    uint64_t degree;
    std::array<uint32_t, kSecurityLevels.size()> bits;
  };
  constexpr std::array<Limits, 4> kTable{{{2048, {53, 36, 27}},
                                          {4096, {106, 73, 56}},
                                          {8192, {214, 147, 114}},
                                          {16384, {430, 297, 230}}}};
  uint32_t level = 0;
  for (const Limits& limits : kTable) {
    for (std::size_t i = 0; i < kSecurityLevels.size(); ++i) {
      if (limits.degree == degree && modulus_bits <= limits.bits[i]) level = kSecurityLevels[i];
    }
  }
  return level;
}

// The standard deviation of the error that encryption adds to each coefficient.
inline constexpr double kErrorDeviation = 3.2;

}  // namespace blindfetch
