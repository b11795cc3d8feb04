// The field product by nibble shuffles. A shuffle has one factor for all its bytes, so a band is
// first turned into whole rows of nibbles. A large batch goes in pairs, as subfield.h explains.
#include <immintrin.h>

#include "kernels/cpu/isa_kernels.h"
#include "kernels/cpu/subfield.h"

namespace blindfetch::cpu {
namespace {

constexpr size_t kQuadsAtOnce = 32;  // their nibbles fill half the first-level cache

// The nibbles of 32 columns of a row, with their words in the order 0, 2, 4, 6, 1, 3, 5, 7.
struct Nibbles {
  __m256i low;
  __m256i high;
};
using Row = Nibbles[2];

__m256i load(const void* from) { return _mm256_loadu_si256(static_cast<const __m256i*>(from)); }

Nibbles split(__m256i bytes) {
  const __m256i nibble = _mm256_set1_epi8(0x0F);
  return {bytes & nibble, _mm256_srli_epi16(bytes, 4) & nibble};
}

__m256i look_up(const uint8_t* table, __m256i nibbles) {
  const __m128i entries = _mm_load_si128(reinterpret_cast<const __m128i*>(table));
  return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(entries), nibbles);
}

// The table has the images of the low nibbles, and then of the high ones.
__m256i map(const uint8_t* table, const Nibbles& nibbles) {
  return look_up(table, nibbles.low) ^ look_up(table + 16, nibbles.high);
}

__m256i times(uint8_t factor, const Nibbles& nibbles) {
  return map(kNibbleProducts.of[factor], nibbles);
}

// Calls take(row, half, nibbles) for both halves of a quad's four rows.
template <class Take>
void split_quad(const FieldBand& band, size_t terms, size_t quad, Take take) {
  const __m256i by_row = _mm256_broadcastsi128_si256(
      _mm_setr_epi8(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15));
#pragma GCC unroll 2
  for (size_t half = 0; half < 2; ++half) {
    __m256i v[4] = {};
    for (size_t term = 0; term < terms; ++term) {
      const uint8_t* from = band.terms[term] + (quad * kQuadBytes) + (half * kQuadBytes / 2);
      __builtin_prefetch(from + kPrefetchBytes);
      __builtin_prefetch(from + kPrefetchBytes + 64);
#pragma GCC unroll 4
      for (size_t i = 0; i < 4; ++i) v[i] ^= load(from + (32 * i));
    }
#pragma GCC unroll 4
    for (__m256i& part : v) part = _mm256_shuffle_epi8(part, by_row);
    const __m256i pairs[4]{_mm256_unpacklo_epi32(v[0], v[1]), _mm256_unpacklo_epi32(v[2], v[3]),
                           _mm256_unpackhi_epi32(v[0], v[1]), _mm256_unpackhi_epi32(v[2], v[3])};
#pragma GCC unroll 4
    for (size_t row = 0; row < 4; ++row) {
      const __m256i* pair = pairs + (row / 2 * 2);
      const __m256i bytes = row % 2 == 0 ? _mm256_unpacklo_epi64(pair[0], pair[1])
                                         : _mm256_unpackhi_epi64(pair[0], pair[1]);
      take(row, half, split(bytes));
    }
  }
}

void add_to_outputs(const FieldBand& band, size_t query, const __m256i (&sums)[2]) {
  const __m256i in_order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
#pragma GCC unroll 2
  for (size_t half = 0; half < 2; ++half) {
    const __m256i total = _mm256_permutevar8x32_epi32(sums[half], in_order);
    for (size_t i = 0; i < band.output_count; ++i) {
      uint8_t* to = band.outputs[i].sums + (query * band.outputs[i].stride) + (32 * half);
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), load(to) ^ total);
    }
  }
}

// A small batch multiplies each row as it comes, so that memory is never idle.
template <size_t Queries>
void stream_band(const FieldBand& band) {
  __m256i sums[Queries][2] = {};
  for (size_t quad = 0; quad < band.quads; ++quad) {
    split_quad(band, 1, quad, [&](size_t row, size_t half, const Nibbles& nibbles) {
#pragma GCC unroll 2
      for (size_t q = 0; q < Queries; ++q) {
        sums[q][half] ^= times(band.factors[(q * kBandRows) + (4 * quad) + row], nibbles);
      }
    });
  }
#pragma GCC unroll 2
  for (size_t q = 0; q < Queries; ++q) add_to_outputs(band, q, sums[q]);
}

template <size_t Queries>
void multiply_rows(const FieldBand& band, size_t first, const Row* rows, size_t top, size_t count) {
  __m256i sums[Queries][2] = {};
  const uint8_t* factors = band.factors + (first * kBandRows) + top;
  for (size_t row = 0; row < count; ++row) {
#pragma GCC unroll 4
    for (size_t q = 0; q < Queries; ++q) {
      const uint8_t factor = factors[(q * kBandRows) + row];
      sums[q][0] ^= times(factor, rows[row][0]);
      sums[q][1] ^= times(factor, rows[row][1]);
    }
  }
#pragma GCC unroll 4
  for (size_t q = 0; q < Queries; ++q) add_to_outputs(band, first + q, sums[q]);
}

// A larger batch splits part of a band into rows once, and all its queries read those.
void batch_band(const FieldBand& band) {
  Row rows[4 * kQuadsAtOnce];
  for (size_t top = 0; top < band.quads; top += kQuadsAtOnce) {
    const size_t quads = band.quads - top < kQuadsAtOnce ? band.quads - top : kQuadsAtOnce;
    for (size_t i = 0; i < quads; ++i) {
      split_quad(band, band.term_count, top + i,
                 [&](size_t row, size_t half, const Nibbles& nibbles) {
                   rows[(4 * i) + row][half] = nibbles;
                 });
    }
    size_t query = 0;
    for (; query + 4 <= band.batch; query += 4)
      multiply_rows<4>(band, query, rows, 4 * top, 4 * quads);
    for (; query < band.batch; ++query) multiply_rows<1>(band, query, rows, 4 * top, 4 * quads);
  }
}

constexpr size_t kGroupPairs = kPairedGroupQueries / 2;
using PartRows = __m256i[kBandRows][2];

// Adds one part's products to the sums of a group's queries.
void multiply_part(size_t part, const PartRows& rows, size_t count, const uint16_t* offsets,
                   __m256i (&sums)[kPairedGroupQueries][2]) {
  __m256i pairs[kGroupPairs][2] = {};
  for (size_t quad = 0; quad < count; quad += 4) {
#pragma GCC unroll 4
    for (size_t row = quad; row < quad + 4; ++row) {
#pragma GCC unroll 4
      for (size_t pair = 0; pair < kGroupPairs; ++pair) {
        const uint8_t* table = reinterpret_cast<const uint8_t*>(kSubfield.products) +
                               offsets[(pair * kPairOffsets) + row];
        pairs[pair][0] ^= look_up(table, rows[row][0]);
        pairs[pair][1] ^= look_up(table, rows[row][1]);
        asm("" : "+x"(pairs[pair][0]), "+x"(pairs[pair][1]));  // regrouping would spill them
      }
    }
  }
#pragma GCC unroll 8
  for (size_t i = 0; i < 2 * kGroupPairs; ++i) {
    const Nibbles both = split(pairs[i / 2][i % 2]);
    sums[i / 2 * 2][i % 2] ^= look_up(kSubfield.weighted[part], both.low);
    sums[(i / 2 * 2) + 1][i % 2] ^= look_up(kSubfield.weighted[part], both.high);
  }
}

}  // namespace

void avx2_pair_factors(uint16_t* offsets, const uint8_t* factors, size_t batch) {
  const size_t groups = (batch + kPairedGroupQueries - 1) / kPairedGroupQueries;
  for (size_t pair = 0; pair < groups * kGroupPairs; ++pair) {
    for (size_t row = 0; row < kBandRows; row += 32) {
      const auto nibbles_of = [&](size_t query) {
        return query < batch ? split(load(factors + (query * kBandRows) + row)) : Nibbles{};
      };
      const Nibbles first = nibbles_of(2 * pair);
      const Nibbles second = nibbles_of((2 * pair) + 1);
#pragma GCC unroll 3
      for (size_t part = 0; part < kSubfieldParts; ++part) {
        const __m256i entries = map(kSubfield.parts[part], first) |
                                _mm256_slli_epi16(map(kSubfield.parts[part], second), 4);
        auto* to =
            reinterpret_cast<__m256i*>(offsets + (pair * kPairOffsets) + (part * kBandRows) + row);
        _mm256_storeu_si256(
            to, _mm256_slli_epi16(_mm256_cvtepu8_epi16(_mm256_castsi256_si128(entries)), 4));
        _mm256_storeu_si256(
            to + 1,
            _mm256_slli_epi16(_mm256_cvtepu8_epi16(_mm256_extracti128_si256(entries, 1)), 4));
      }
    }
  }
}

[[gnu::flatten]] void avx2_paired_field_product(const FieldBand& band, const uint16_t* offsets) {
  PartRows rows[kSubfieldParts];
  for (size_t quad = 0; quad < band.quads; ++quad) {
    split_quad(band, band.term_count, quad, [&](size_t row, size_t half, const Nibbles& nibbles) {
      const __m256i a = map(kSubfield.parts[0], nibbles);
      const __m256i b = map(kSubfield.parts[1], nibbles);
      rows[0][(4 * quad) + row][half] = a;
      rows[1][(4 * quad) + row][half] = b;
      rows[2][(4 * quad) + row][half] = a ^ b;
    });
  }
  for (size_t first = 0; first < band.batch; first += kPairedGroupQueries) {
    __m256i sums[kPairedGroupQueries][2] = {};
    for (size_t part = 0; part < kSubfieldParts; ++part) {
      multiply_part(part, rows[part], 4 * band.quads,
                    offsets + (first / 2 * kPairOffsets) + (part * kBandRows), sums);
    }
    for (size_t i = 0; i < kPairedGroupQueries && first + i < band.batch; ++i)
      add_to_outputs(band, first + i, sums[i]);
  }
}

[[gnu::flatten]] void avx2_field_product(const FieldBand& band) {
  if (band.term_count == 1 && band.batch == 1) {
    stream_band<1>(band);
  } else if (band.term_count == 1 && band.batch == 2) {
    stream_band<2>(band);
  } else {
    batch_band(band);
  }
}

}  // namespace blindfetch::cpu
