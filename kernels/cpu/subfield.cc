#include "kernels/cpu/subfield.h"

#include <array>

#include "kernels/gf256.h"

namespace blindfetch::cpu {
namespace {

using gf256::multiply;

constexpr uint32_t kY = 2;  // any byte outside the subfield would do

// The byte that each nibble stands for. Its bits are the coefficients of powers of 3^17, which
// generates the subfield.
constexpr std::array<uint8_t, 16> kElements = [] {
  uint8_t generator = 1;
  for (int i = 0; i < 17; ++i) generator = multiply(generator, 3);
  std::array<uint8_t, 16> elements{};
  for (size_t n = 1; n < 16; ++n)
    elements[n] = static_cast<uint8_t>(multiply(elements[n / 2], generator) ^ (n % 2));
  return elements;
}();

// Each byte's a + 16 * b.
constexpr std::array<uint8_t, 256> kNibbles = [] {
  std::array<uint8_t, 256> nibbles{};
  for (size_t i = 0; i < 256; ++i)
    nibbles[kElements[i % 16] ^ multiply(kElements[i / 16], kY)] = static_cast<uint8_t>(i);
  return nibbles;
}();

}  // namespace

constinit const SubfieldTables kSubfield = [] {
  SubfieldTables tables{};
  const std::array<uint32_t, kSubfieldParts> weights{1 ^ kY, kY ^ multiply(kY, kY), kY};
  for (size_t n = 0; n < 16; ++n) {
    std::array<uint8_t, 16> times{};
    for (size_t f = 0; f < 16; ++f) times[f] = kNibbles[multiply(kElements[f], kElements[n])];
    for (size_t i = 0; i < 256; ++i)
      tables.products[i][n] = static_cast<uint8_t>(times[i % 16] + (16 * times[i / 16]));
    for (size_t p = 0; p < kSubfieldParts; ++p)
      tables.weighted[p][n] = multiply(kElements[n], weights[p]);
  }
  for (size_t i = 0; i < 32; ++i) {
    const uint8_t both = kNibbles[i < 16 ? i : 16 * (i - 16)];
    tables.parts[0][i] = both % 16;
    tables.parts[1][i] = both / 16;
    tables.parts[2][i] = tables.parts[0][i] ^ tables.parts[1][i];
  }
  return tables;
}();

}  // namespace blindfetch::cpu
