// A multiplication in GF(2^8) as 24 products of bits, where the schoolbook's way takes 64.
//
// A byte is a polynomial of degree 3 over the subfield GF(4), so a product has degree 6. It follows
// from its values at the subfield's four elements, at infinity, and at one point of GF(16). By
// Karatsuba's identity the last takes three multiplications in GF(4), and each of the eight then
// takes three of bits. Of the choices of basis and point, these have the fewest bits in their
// masks.
#pragma once

#include <cstddef>
#include <cstdint>

namespace blindfetch::cpu {

// The product of two bytes is the sum of the weights of those entries under whose mask both bytes
// have odd parity. field_product.cc checks that as it is compiled.
struct BitProduct {
  uint8_t mask;
  uint8_t weight;
};

inline constexpr size_t kBitProductCount = 24;
inline constexpr BitProduct kBitProducts[kBitProductCount]{
    {0x9A, 0xD5}, {0x9B, 0x28}, {0x01, 0xFD}, {0x78, 0x4A}, {0x2D, 0x20}, {0x55, 0x6A},
    {0x5A, 0x0D}, {0x30, 0xED}, {0x6A, 0xE0}, {0xF8, 0x91}, {0xE0, 0x3A}, {0x18, 0xAB},
    {0x40, 0xA0}, {0x66, 0xD9}, {0x26, 0x79}, {0x43, 0x82}, {0x52, 0xD0}, {0x11, 0x52},
    {0x84, 0x9E}, {0x90, 0xB4}, {0x14, 0x2A}, {0xC7, 0xA8}, {0xC2, 0x4E}, {0x05, 0xE6}};

}  // namespace blindfetch::cpu
