// AES-128 (FIPS 197) by table look-ups, for processors that have no instructions for it. A
// library's cipher cannot run on the GPU, and takes far longer than this to change its key.
#pragma once

#include <array>

#include "kernels/gf256.h"
#include "kernels/point_function.h"

namespace blindfetch {

// Returns the column that a byte in the first row gives after SubBytes and MixColumns. Its second
// byte is the S-box's.
BLINDFETCH_ANYWHERE constexpr uint32_t aes_table_entry(uint32_t byte) {
  uint32_t inverse = 1;
  for (uint32_t bit = 1, power = byte; bit < 8; ++bit) {
    power = gf256::multiply(power, power);
    inverse = gf256::multiply(inverse, power);
  }
  const uint32_t spread =
      inverse ^ (inverse << 1U) ^ (inverse << 2U) ^ (inverse << 3U) ^ (inverse << 4U);
  const uint32_t plain = (spread ^ (spread >> 8U) ^ 0x63U) & 0xFFU;
  const uint32_t twice = gf256::times_x(plain);
  return twice | (plain << 8U) | (plain << 16U) | ((twice ^ plain) << 24U);
}

// The `Aes` of point_function.h. Entry b of its table is at table[b * Stride].
template <uint32_t Stride>
struct TableAes {
  using Block = point_function::Block;

  template <uint32_t Count>
  BLINDFETCH_ANYWHERE void operator()(Block key, Block (&blocks)[Count]) const {
    uint32_t(&round_key)[4] = key.words;
    for (Block& block : blocks) block = point_function::corrected(block, round_key, 1);
    for (uint32_t round = 1, constant = 1; round <= 10;
         ++round, constant = gf256::times_x(constant)) {
      const uint32_t turned = (round_key[3] >> 8U) | (round_key[3] << 24U);
      round_key[0] ^= column(turned, turned, turned, turned, true) ^ constant;
      for (uint32_t i = 1; i < 4; ++i) round_key[i] ^= round_key[i - 1];
#ifdef __CUDA_ARCH__
#pragma unroll  // or the blocks would not stay in registers
#endif
      for (uint32_t i = 0; i < Count; ++i) {
        Block& block = blocks[i];
        const auto [a, b, c, d] = block.words;
        const bool is_last = round == 10;
        block = {{column(a, b, c, d, is_last) ^ round_key[0],
                  column(b, c, d, a, is_last) ^ round_key[1],
                  column(c, d, a, b, is_last) ^ round_key[2],
                  column(d, a, b, c, is_last) ^ round_key[3]}};
      }
    }
  }

  // Substitutes byte 0 of `a`, byte 1 of `b` and so on, and mixes them unless `is_last`.
  BLINDFETCH_ANYWHERE uint32_t column(uint32_t a, uint32_t b, uint32_t c, uint32_t d,
                                      bool is_last) const {
    const auto entry = [this](uint32_t byte) {
      return table[static_cast<size_t>((byte & 0xFFU) * Stride)];
    };
    const auto turned = [](uint32_t word, uint32_t bits) {
      return (word << bits) | (word >> (32 - bits));
    };
    a = entry(a);
    b = entry(b >> 8U);
    c = entry(c >> 16U);
    d = entry(d >> 24U);
    if (!is_last) return a ^ turned(b, 8) ^ turned(c, 16) ^ turned(d, 24);
    return ((a >> 8U) & 0xFFU) | (b & 0xFF00U) | (c & 0xFF0000U) | ((d << 8U) & 0xFF000000U);
  }

  const uint32_t* table;
};

// Returns the cipher over a table in the host's memory.
inline TableAes<1> host_table_aes() {
  alignas(64) static constexpr auto kTable = [] {
    std::array<uint32_t, 256> entries{};
    for (uint32_t byte = 0; byte < entries.size(); ++byte) entries[byte] = aes_table_entry(byte);
    return entries;
  }();
  return {kTable.data()};
}

}  // namespace blindfetch
