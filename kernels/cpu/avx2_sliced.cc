// The sliced field product by the method of the Four Russians. A slice has a line of bits for each
// row. A block is the 32 rows r, 4 + r, 8 + r and so on of half a band, and a query's bits for it
// are one word, whose fields index tables of the sums of five or six rows.
#include "kernels/cpu/sliced_product.h"

namespace blindfetch::cpu {
namespace {

using Words = uint32_t __attribute__((vector_size(32)));
using Bytes = uint8_t __attribute__((vector_size(8)));  // one for each word

struct Line {
  Words halves[2];
};

constexpr size_t kLanes = 8;
constexpr size_t kBlockRows = 32;
constexpr size_t kBlocks = kBandRows / kBlockRows;

// The tables of a block take 16 KiB, and the sums of 256 queries as much again.
constexpr size_t kTables = 6;
constexpr size_t kFirstRows[kTables]{0, 6, 12, 17, 22, 27};
constexpr size_t kFirstEntries[kTables + 1]{0, 64, 128, 160, 192, 224, 256};

size_t block_of(size_t quad, size_t row) { return (quad / kBlockRows * 4) + row; }

Words load(const void* from) {
  Words words;
  __builtin_memcpy(&words, from, sizeof words);
  return words;
}

void store(void* to, Words words) { __builtin_memcpy(to, &words, sizeof words); }

// Vectors that lie `Apart` exchange runs of `Bits` bits.
template <uint32_t Bits, size_t Apart, size_t Count>
void exchange(Words (&v)[Count]) {
  constexpr uint32_t kLowRuns = UINT32_MAX / ((1U << Bits) + 1);
#pragma GCC unroll 8
  for (size_t i = 0; i < Count; ++i) {
    if ((i & Apart) != 0) continue;
    const Words moved = ((v[i] >> Bits) ^ v[i | Apart]) & kLowRuns;
    v[i | Apart] ^= moved;
    v[i] ^= moved << Bits;
  }
}

// Transposes the 32 x 32 bits that source(0) to source(31) have in each lane. It calls take(r,
// planes) for each byte r of a word, where bit n of plane b is that byte's bit b in source(n).
template <class Source, class Take>
void transpose_bits(Source source, Take take) {
  Words by_byte[4][8];
#pragma GCC unroll 8
  for (size_t n = 0; n < 8; ++n) {
    Words v[4]{source(n), source(n + 8), source(n + 16), source(n + 24)};
    exchange<16, 2>(v);
    exchange<8, 1>(v);
#pragma GCC unroll 4
    for (size_t r = 0; r < 4; ++r) by_byte[r][n] = v[r];
  }
#pragma GCC unroll 1
  for (size_t r = 0; r < 4; ++r) {
    Words v[8];
#pragma GCC unroll 8
    for (size_t n = 0; n < 8; ++n) v[n] = by_byte[r][n];
    exchange<4, 4>(v);
    exchange<2, 2>(v);
    exchange<1, 1>(v);
    take(r, v);
  }
}

// Stores byte r's parities for bit product k at to + r * row_stride + k * stride.
template <class Source>
void slice(Source source, uint8_t* to, size_t row_stride, size_t stride) {
  transpose_bits(source, [&](size_t r, const Words(&planes)[8]) {
    for_each_slice(
        planes, [&](size_t k, Words bits) { store(to + (r * row_stride) + (k * stride), bits); });
  });
}

// Leaves a word for each query, for each block, for each bit product.
[[gnu::flatten]] void slice_factors(uint8_t* to, const uint32_t* panels, size_t padded_batch) {
  const size_t block_bytes = padded_batch * sizeof(uint32_t);
  for (size_t first = 0; first < padded_batch; first += kLanes) {
    const uint32_t* from =
        panels + (first / kPanelColumns * kPanelColumns * kBandQuads) + (first % kPanelColumns);
    for (size_t top = 0; top < kBandQuads; top += kBlockRows) {
      slice([&](size_t quad) { return load(from + ((top + quad) * kPanelColumns)); },
            to + (block_of(top, 0) * block_bytes) + (first * sizeof(uint32_t)), block_bytes,
            kBlocks * block_bytes);
    }
  }
}

// Half a line has four panels' columns: bit n of lane l is column 8 n + l.
void slice_quad(const SlicedBand& band, size_t quad, size_t half) {
  constexpr size_t kBlockBytes = kBlockRows * sizeof(Line);
  uint8_t* to = band.slices + (block_of(quad, 0) * kBlockBytes) +
                (quad % kBlockRows * sizeof(Line)) + (half * sizeof(Words));
  const auto of_term = [&](size_t term, size_t n) {
    return load(band.terms[term] + band.panels[(4 * half) + (n / 8)] + (quad * kQuadBytes) +
                (n % 8 * sizeof(Words)));
  };
  if (band.term_count == 1) {
    slice([&](size_t n) { return of_term(0, n); }, to, kBlockBytes, kSliceStride);
    return;
  }
  Words sums[32] = {};
  for (size_t term = 0; term < band.term_count; ++term) {
#pragma GCC unroll 32
    for (size_t n = 0; n < 32; ++n) sums[n] ^= of_term(term, n);
  }
  slice([&](size_t n) { return sums[n]; }, to, kBlockBytes, kSliceStride);
}

// Entry e is the sum of the rows that its bits select. They are made in Gray's order, at one
// addition each.
template <size_t Rows>
void fill_table(Line* table, const Line* rows) {
  Line sum{};
  table[0] = sum;
#pragma GCC unroll 64
  for (uint32_t i = 1; i < 1U << Rows; ++i) {
    const Line& row = rows[__builtin_ctz(i)];
    sum.halves[0] ^= row.halves[0];
    sum.halves[1] ^= row.halves[1];
    table[i ^ (i / 2)].halves[0] = sum.halves[0];
    table[i ^ (i / 2)].halves[1] = sum.halves[1];
  }
}

void multiply_block(const Line* rows, const uint32_t* words, Line* sums, size_t batch) {
  alignas(64) Line entries[kFirstEntries[kTables]];
  for (size_t t = 0; t < 2; ++t) fill_table<6>(entries + kFirstEntries[t], rows + kFirstRows[t]);
  for (size_t t = 2; t < kTables; ++t)
    fill_table<5>(entries + kFirstEntries[t], rows + kFirstRows[t]);
#pragma GCC unroll 2
  for (size_t query = 0; query < batch; ++query) {
    Words low = sums[query].halves[0];
    Words high = sums[query].halves[1];
    const size_t word = size_t{words[query]} * sizeof(Line);
#pragma GCC unroll 6
    for (size_t t = 0; t < kTables; ++t) {
      const size_t mask = (kFirstEntries[t + 1] - kFirstEntries[t] - 1) * sizeof(Line);
      const auto* entry = reinterpret_cast<const uint8_t*>(entries + kFirstEntries[t]) +
                          ((word >> kFirstRows[t]) & mask);
      low ^= load(entry);
      high ^= load(entry + sizeof(Words));
    }
    sums[query].halves[0] = low;
    sums[query].halves[1] = high;
  }
}

[[gnu::flatten]] void multiply(const SlicedBand& given) {
  const SlicedBand band = given;  // vector stores could alias the original
  for (size_t i = 0; i < 2 * kBandQuads; ++i) slice_quad(band, i / 2, i % 2);
  BandPrefetcher prefetcher(band, kBitProductCount * kBlocks);
  const auto* words = reinterpret_cast<const uint32_t*>(band.factors);
  for (size_t k = 0; k < kBitProductCount; ++k) {
    const auto* rows = reinterpret_cast<const Line*>(band.slices + (k * kSliceStride));
    auto* sums = reinterpret_cast<Line*>(band.sums) + (k * band.padded_batch);
    for (size_t block = 0; block < kBlocks; ++block, words += band.padded_batch) {
      prefetcher.step();
      multiply_block(rows + (block * kBlockRows), words, sums, band.batch);
    }
  }
}

// Four queries' planes are transposed together, which leaves a word of their bytes for each column.
[[gnu::flatten]] void combine(uint8_t* to, const uint8_t* sums, size_t padded_batch) {
  const auto* lines = reinterpret_cast<const Line*>(sums);
  for (size_t first = 0; first < padded_batch; first += 4) {
    for (size_t half = 0; half < 2; ++half) {
      Words planes[4][8];
      for (size_t q = 0; q < 4; ++q)
        weigh_slices(planes[q],
                     [&](size_t k) { return lines[(k * padded_batch) + first + q].halves[half]; });
      const auto write_panel = [&](size_t panel, const Words(&columns)[8]) {
        uint8_t* row = to + (first * kStripColumns) + (((4 * half) + panel) * kPanelColumns);
#pragma GCC unroll 32
        for (size_t i = 0; i < 32; ++i) {
          const auto bytes = __builtin_convertvector(columns[i / 4] >> (i % 4 * 8), Bytes);
          __builtin_memcpy(row + (i % 4 * kStripColumns) + (i / 4 * kLanes), &bytes, sizeof bytes);
        }
      };
      transpose_bits([&](size_t n) { return planes[n / 8][n % 8]; }, write_panel);
    }
  }
}

}  // namespace

SlicedKernels avx2_sliced_kernels() { return {slice_factors, multiply, combine}; }

}  // namespace blindfetch::cpu
