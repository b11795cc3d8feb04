// The XOR product with GFNI. Eight rows of one column are the 8 x 8 bit matrix of an affine
// transform, and a query's bits for those rows are the byte that it transforms. So one instruction
// multiplies eight rows of eight columns by eight queries.
#include "kernels/cpu/avx512_affine.h"
#include "kernels/cpu/isa_kernels.h"

namespace blindfetch::cpu {
namespace {

// The matrices of 256 rows and 64 columns fill half the first-level cache.
constexpr size_t kOctets = 32;

const uint8_t* row_or_last(const XorStrip& strip, size_t row) {
  return strip.matrix + ((row < strip.rows ? row : strip.rows - 1) * strip.stride);
}

// The instruction counts a matrix's rows from its last byte, and transposes one when it is given
// the unit vectors.
void make_matrices(const XorStrip& strip, size_t top, Octet& matrices) {
  Octet rows;
#pragma GCC unroll 8
  for (size_t i = 0; i < 8; ++i) rows[7 - i] = Avx512::load(row_or_last(strip, top + i));
  shuffle_bytes<3>(rows);
  const __m512i units = _mm512_set1_epi64(0x0102040810204080);
#pragma GCC unroll 8
  for (size_t i = 0; i < 8; ++i) matrices[i] = affine(units, rows[i]);
}

// Sixteen queries over an even number of octets.
void multiply_band(const Octet* band, size_t octets, const uint8_t* bits, size_t stride,
                   uint8_t* held) {
  Parities sums[2][8];
#pragma GCC unroll 16
  for (size_t i = 0; i < 16; ++i) sums[i / 8][i % 8] = Parities(Avx512::load(held + (64 * i)));
  for (const Octet* end = band + octets; band < end; band += 2, bits += 2 * stride) {
    const __m512i first[2]{repeat_eight(bits), repeat_eight(bits + 8)};
    const __m512i second[2]{repeat_eight(bits + stride), repeat_eight(bits + stride + 8)};
#pragma GCC unroll 16
    for (size_t turn = 0; turn < 16; ++turn) {
      const size_t i = turn / 2;
      const size_t group = turn % 2;
      sums[group][i] = Parities(_mm512_ternarylogic_epi32(__m512i(sums[group][i]),
                                                          affine(first[group], band[0][i]),
                                                          affine(second[group], band[1][i]), 0x96));
    }
  }
#pragma GCC unroll 16
  for (size_t i = 0; i < 16; ++i) Avx512::store(held + (64 * i), __m512i(sums[i / 8][i % 8]));
}

// Computes the product for the strip's first 64 columns.
void add_columns(const XorStrip& strip) {
  const size_t groups = (strip.batch + kXorQueryUnit - 1) / kXorQueryUnit;
  const size_t all_octets = (strip.rows + 15) / 16 * 2;
  const size_t pace = ((8 * kOctets) + groups - 1) / groups;
  __builtin_memset(strip.scratch, 0, groups * kXorQueryUnit * 64);
  Octet band[kOctets];
  for (size_t first = 0; first < all_octets; first += kOctets) {
    const size_t octets = all_octets - first < kOctets ? all_octets - first : kOctets;
    for (size_t i = 0; i < octets; ++i) make_matrices(strip, 8 * (first + i), band[i]);
    for (size_t group = 0, ahead = 8 * (first + kOctets); group < groups; ++group) {
      for (size_t i = 0; i < pace; ++i) __builtin_prefetch(row_or_last(strip, ahead++), 0, 2);
      multiply_band(band, octets,
                    strip.bits + (first * strip.bits_stride) + (group * kXorQueryUnit),
                    strip.bits_stride, strip.scratch + (group * kXorQueryUnit * 64));
    }
  }
  for (size_t first = 0; first < strip.batch; first += 8) {
    Octet sums;
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; ++i) sums[i] = Avx512::load(strip.scratch + ((first + i) * 64));
    shuffle_bytes<4>(sums);
    for (size_t i = 0; i < 8 && first + i < strip.batch; ++i) {
      uint8_t* to = strip.sums + ((first + i) * strip.sums_stride);
      Avx512::store(to, Avx512::load(to) ^ sums[i]);
    }
  }
}

}  // namespace

[[gnu::flatten]] void gfni_xor_strip(const XorStrip& strip) {
  XorStrip rest = strip;
  for (; rest.columns > 0; rest.columns -= 64, rest.matrix += 64, rest.sums += 64)
    add_columns(rest);
}

}  // namespace blindfetch::cpu
