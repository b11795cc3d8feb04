// The sliced field product with GFNI. A byte of a slice has the bits of an octet, which is eight
// rows, in one column. Eight queries' bits for those rows are the matrix of an affine transform, so
// one instruction multiplies an octet of a whole panel by eight queries.
#include "kernels/cpu/avx512_affine.h"
#include "kernels/cpu/sliced_product.h"

namespace blindfetch::cpu {
namespace {

constexpr size_t kLine = 64;
constexpr size_t kBandOctets = kBandRows / 8;
constexpr size_t kOctetBytes = kStripPanels * kLine;
constexpr size_t kGroupQueries = 16;  // queries: 16 sums in 32 registers
static_assert(kSlicedQueryUnit == kLine);

// Bit b of byte 7 - t becomes bit t of byte b, in each eight bytes.
__m512i transpose_bits(__m512i x) {
  return affine(_mm512_set1_epi64(static_cast<int64_t>(0x8040201008040201)), x);
}

// Takes the vectors of two quads, and calls `take` as for_each_slice does. Word 4 l + i of a slice
// then has the columns of word 4 i + l of a row.
template <class Take>
void slice_octet(const Octet& quads, Take take) {
  Octet v;
#pragma GCC unroll 4
  for (size_t i = 0; i < 4; ++i) {
    v[2 * i] = transpose_bits(_mm512_unpacklo_epi32(quads[i], quads[4 + i]));
    v[(2 * i) + 1] = transpose_bits(_mm512_unpackhi_epi32(quads[i], quads[4 + i]));
  }
  shuffle_bytes<4>(v);
  for_each_slice(v, take);
}

// Undoes that change of order.
__m512i in_order(__m512i slice) {
  return Avx512::pick(slice,
                      _mm512_set_epi32(15, 11, 7, 3, 14, 10, 6, 2, 13, 9, 5, 1, 12, 8, 4, 0));
}

// Each 64 queries are sliced as a panel is, with queries for its columns.
[[gnu::flatten]] void slice_factors(uint8_t* to, const uint32_t* panels, size_t padded_batch) {
  for (size_t first = 0; first < padded_batch; first += kPanelColumns) {
    for (size_t octet = 0; octet < kBandOctets; ++octet, panels += 2 * kPanelColumns) {
      Octet quads;
#pragma GCC unroll 8
      for (size_t i = 0; i < 8; ++i) quads[i] = Avx512::load(panels + (i * Avx512::kLanes));
      slice_octet(quads, [&](size_t k, __m512i bits) {
        Avx512::store(to + (((k * padded_batch) + first) * kBandOctets) + (octet * kLine),
                      in_order(bits));
      });
    }
  }
}

void slice_band(const SlicedBand& band) {
  for (size_t octet = 0; octet < kBandOctets; ++octet) {
    for (size_t panel = 0; panel < kStripPanels; ++panel) {
      const size_t start = band.panels[panel] + (2 * octet * kQuadBytes);
      Octet quads;
#pragma GCC unroll 8
      for (size_t i = 0; i < 8; ++i) quads[i] = Avx512::load(band.terms[0] + start + (i * kLine));
      for (size_t term = 1; term < band.term_count; ++term) {
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; ++i)
          quads[i] ^= Avx512::load(band.terms[term] + start + (i * kLine));
      }
      uint8_t* to = band.slices + (octet * kOctetBytes) + (panel * kLine);
      slice_octet(quads,
                  [&](size_t k, __m512i bits) { Avx512::store(to + (k * kSliceStride), bits); });
    }
  }
}

// The sums have a vector for each eight queries and each panel.
void multiply_group(const uint8_t* slice, const uint8_t* bits, const uint8_t* ahead,
                    uint8_t* held) {
  Parities sums[2][kStripPanels];
#pragma GCC unroll 16
  for (size_t i = 0; i < 16; ++i) sums[i / 8][i % 8] = Parities(Avx512::load(held + (i * kLine)));
#pragma GCC unroll 1
  for (size_t step = 0; step < kBandOctets / 2;
       ++step, slice += 2 * kOctetBytes, bits += 2 * kLine) {
    __builtin_prefetch(ahead + (step * kLine / 2));
    __builtin_prefetch(held + ((kGroupQueries + step) * kLine));  // the next group's
    const __m512i first[2]{repeat_eight(bits), repeat_eight(bits + 8)};
    const __m512i second[2]{repeat_eight(bits + kLine), repeat_eight(bits + kLine + 8)};
#pragma GCC unroll 8
    for (size_t panel = 0; panel < kStripPanels; ++panel) {
      const __m512i x = Avx512::load(slice + (panel * kLine));
      const __m512i y = Avx512::load(slice + kOctetBytes + (panel * kLine));
      asm volatile("" : : : "memory");  // or GCC loads them again for each use
#pragma GCC unroll 2
      for (size_t half = 0; half < 2; ++half) {
        sums[half][panel] = Parities(_mm512_ternarylogic_epi32(
            __m512i(sums[half][panel]), affine(x, first[half]), affine(y, second[half]), 0x96));
      }
    }
  }
#pragma GCC unroll 16
  for (size_t i = 0; i < 16; ++i) Avx512::store(held + (i * kLine), __m512i(sums[i / 8][i % 8]));
}

[[gnu::flatten]] void multiply(const SlicedBand& given) {
  const SlicedBand band = given;  // vector stores could alias the original
  slice_band(band);
  BandPrefetcher prefetcher(band,
                            kBitProductCount * ((band.batch + kGroupQueries - 1) / kGroupQueries));
  for (size_t k = 0; k < kBitProductCount; ++k) {
    for (size_t first = 0; first < band.batch; first += kGroupQueries) {
      const size_t query = (k * band.padded_batch) + first;
      prefetcher.step();
      multiply_group(band.slices + (k * kSliceStride),
                     band.factors + (query / kLine * kLine * kBandOctets) + (query % kLine),
                     band.factors + ((query + (2 * kLine)) * kBandOctets),
                     band.sums + (query * kLine));
    }
  }
}

// The instruction counts a matrix's rows from its last byte, so it reverses queries and planes.
[[gnu::flatten]] void combine(uint8_t* to, const uint8_t* sums, size_t padded_batch) {
  for (size_t first = 0; first < padded_batch; first += 8) {
    for (size_t panel = 0; panel < kStripPanels; ++panel) {
      Octet planes;
      weigh_slices(planes, [&](size_t k) {
        return Avx512::load(sums + (((k * padded_batch) + first + panel) * kLine));
      });
      Octet v;
#pragma GCC unroll 8
      for (size_t bit = 0; bit < 8; ++bit) v[7 - bit] = planes[bit];
      shuffle_bytes<3>(v);
#pragma GCC unroll 8
      for (__m512i& part : v) part = transpose_bits(part);
      shuffle_bytes<4>(v);
#pragma GCC unroll 8
      for (size_t i = 0; i < 8; ++i)
        Avx512::store(to + ((first + 7 - i) * kStripColumns) + (panel * kPanelColumns),
                      in_order(v[i]));
    }
  }
}

}  // namespace

SlicedKernels gfni_sliced_kernels() { return {slice_factors, multiply, combine}; }

}  // namespace blindfetch::cpu
