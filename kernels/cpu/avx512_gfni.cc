// The field product with GFNI. A word of the matrix is four rows of a column, so it is multiplied
// by a query's four factors as they lie, and its bytes are added up only at the end of a band.
#include "kernels/cpu/avx512_vector.h"
#include "kernels/cpu/isa_kernels.h"

namespace blindfetch::cpu {
namespace {

constexpr size_t kVectors = kQuadBytes / 64;
constexpr size_t kGroup = 4;  // queries: 16 sums and 8 vectors of the matrix in 32 registers

// GCC 12 copies sums of any other type round each instruction.
using Sums = int32_t __attribute__((vector_size(64)));

Sums add3(Sums a, __m512i b, __m512i c) {
  return Sums(_mm512_ternarylogic_epi32(__m512i(a), b, c, 0x96));
}

// The sum of the four bytes of each of 64 words.
__m512i fold(const Sums (&sums)[kVectors]) {
  const auto halves = [](Sums a, Sums b) {
    const auto x = Avx512::Words(a);
    const auto y = Avx512::Words(b);
    return ((x ^ (x >> 16U)) & 0xFFFFU) | ((y ^ (y << 16U)) & 0xFFFF0000U);
  };
  const Avx512::Words even = halves(sums[0], sums[2]);
  const Avx512::Words odd = halves(sums[1], sums[3]);
  // Byte v of word i is now column 16 v + i.
  const auto bytes =
      __m512i(((even ^ (even >> 8U)) & 0x00FF00FFU) | ((odd ^ (odd << 8U)) & 0xFF00FF00U));
  return Avx512::pick(
      _mm512_shuffle_epi8(bytes, _mm512_set4_epi32(0x0F0B0703, 0x0E0A0602, 0x0D090501, 0x0C080400)),
      _mm512_set_epi32(15, 11, 7, 3, 14, 10, 6, 2, 13, 9, 5, 1, 12, 8, 4, 0));
}

void prefetch_outputs(const FieldBand& band, size_t first, size_t queries) {
  for (size_t i = 0; i < band.output_count; ++i) {
    for (size_t q = 0; q < queries; ++q) {
      __builtin_prefetch(band.outputs[i].sums + ((first + q) * band.outputs[i].stride), 1);
    }
  }
}

void add_to_outputs(const FieldBand& band, size_t query, __m512i total) {
  for (size_t i = 0; i < band.output_count; ++i) {
    uint8_t* to = band.outputs[i].sums + (query * band.outputs[i].stride);
    Avx512::store(to, Avx512::load(to) ^ total);
  }
}

// `load(offset, bytes)` fills two quads.
template <size_t Queries, class Load>
void run_group(const FieldBand& band, size_t first, Load load) {
  prefetch_outputs(band, first, Queries);
  Sums sums[Queries][kVectors] = {};
  const uint8_t* factors = band.factors + (first * kBandRows);
  const size_t size = band.quads * kQuadBytes;
  for (size_t offset = 0; offset < size; offset += 2 * kQuadBytes, factors += 8) {
    __m512i bytes[2 * kVectors];
    load(offset, bytes);
#pragma GCC unroll 4
    for (size_t q = 0; q < Queries; ++q) {
      uint32_t words[2];
      __builtin_memcpy(&words[0], factors + (q * kBandRows), 4);
      __builtin_memcpy(&words[1], factors + (q * kBandRows) + 4, 4);
#pragma GCC unroll 4
      for (size_t i = 0; i < kVectors; ++i) {
        sums[q][i] = add3(sums[q][i], _mm512_gf2p8mul_epi8(bytes[i], Avx512::repeat(words[0])),
                          _mm512_gf2p8mul_epi8(bytes[kVectors + i], Avx512::repeat(words[1])));
      }
    }
  }
#pragma GCC unroll 4
  for (size_t q = 0; q < Queries; ++q) add_to_outputs(band, first + q, fold(sums[q]));
}

template <class Load>
void run_group(const FieldBand& band, size_t first, Load load) {
  switch (band.batch - first) {
    case 1:
      run_group<1>(band, first, load);
      break;
    case 2:
      run_group<2>(band, first, load);
      break;
    case 3:
      run_group<3>(band, first, load);
      break;
    default:
      run_group<kGroup>(band, first, load);
  }
}

void load_quads(const uint8_t* from, __m512i (&bytes)[2 * kVectors]) {
#pragma GCC unroll 8
  for (size_t i = 0; i < 2 * kVectors; ++i) bytes[i] = Avx512::load(from + (64 * i));
}

// Runs whole groups of queries until the next band's terms have been prefetched, at `Lines` cache
// lines a step. A rate that varies would put a branch in the loop. Returns the first query that is
// left.
template <size_t Lines>
size_t run_and_prefetch(const FieldBand& band, size_t first, const uint8_t* from) {
  constexpr size_t kStepLines = 2 * kVectors;
  constexpr size_t kGroupBytes = kBandBytes / kStepLines * Lines;
  for (size_t done = 0; done < band.term_count * kBandBytes && first + kGroup <= band.batch;
       done += kGroupBytes, first += kGroup) {
    const uint8_t* next = band.next_terms[done / kBandBytes] + (done % kBandBytes);
    run_group<kGroup>(band, first, [&](size_t offset, auto& bytes) {
#pragma GCC unroll 8
      for (size_t i = 0; i < Lines; ++i, next += 64) __builtin_prefetch(next, 0, 2);
      load_quads(from + offset, bytes);
    });
  }
  return first;
}

// A large batch is bound by the multiplier, while other ports are idle. So two quads of every three
// go by Winograd's identity, a x + b y = (a + y)(b + x) + a b + x y, where the last term is the
// same for all queries and the one before it for all columns. Quad j goes with j + kThird.
constexpr size_t kThird = kBandQuads / 3;
static_assert((3 * kThird) + 1 == kBandQuads && kThird > 16 && kThird <= 32);

class WinogradBand {
 public:
  explicit WinogradBand(const uint8_t* band) : band_(band) {
    for (size_t quad = 0; quad < kThird; ++quad) {
#pragma GCC unroll 4
      for (size_t i = 0; i < kVectors; ++i)
        of_columns_[i] ^= Sums(_mm512_gf2p8mul_epi8(at(band, quad, i), at(band, kThird + quad, i)));
    }
  }

  // Meanwhile it prefetches kThird * Lines lines from `next`.
  template <size_t Lines>
  void run_group(const FieldBand& band, size_t first, const uint8_t* next) const {
    prefetch_outputs(band, first, kGroup);
    // Both move on a quad at a time.
    const uint8_t* matrix = band_;
    const uint8_t* words = band.factors + (first * kBandRows);
    const auto factors = [&](size_t q, size_t quad) {
      uint32_t word = 0;
      __builtin_memcpy(&word, words + (q * kBandRows) + (4 * quad), 4);
      return Avx512::repeat(word);
    };
    Sums sums[kGroup][kVectors];
#pragma GCC unroll 4
    for (size_t q = 0; q < kGroup; ++q) {
      const __m512i common = of_query(words + (q * kBandRows));
#pragma GCC unroll 4
      for (size_t i = 0; i < kVectors; ++i) {
        sums[q][i] = add3(of_columns_[i], common,
                          _mm512_gf2p8mul_epi8(at(matrix, 3 * kThird, i), factors(q, 3 * kThird)));
      }
    }
#pragma GCC unroll 1
    for (const uint8_t* end = words + (4 * kThird); words != end;
         words += 4, matrix += kQuadBytes) {
#pragma GCC unroll 4
      for (size_t i = 0; i < Lines; ++i, next += 64) __builtin_prefetch(next, 0, 2);
      __m512i x[kVectors];
      __m512i y[kVectors];
#pragma GCC unroll 4
      for (size_t i = 0; i < kVectors; ++i) {
        x[i] = at(matrix, 0, i);
        y[i] = at(matrix, kThird, i);
      }
#pragma GCC unroll 4
      for (size_t q = 0; q < kGroup; ++q) {
        const __m512i a = factors(q, 0);
        const __m512i b = factors(q, kThird);
        const __m512i c = factors(q, 2 * kThird);
#pragma GCC unroll 4
        for (size_t i = 0; i < kVectors; ++i) {
          sums[q][i] = add3(sums[q][i], _mm512_gf2p8mul_epi8(a ^ y[i], b ^ x[i]),
                            _mm512_gf2p8mul_epi8(c, at(matrix, 2 * kThird, i)));
        }
        asm volatile("" : : : "memory");  // or the third quad is kept in registers, and sums spill
      }
    }
#pragma GCC unroll 4
    for (size_t q = 0; q < kGroup; ++q) add_to_outputs(band, first + q, fold(sums[q]));
  }

 private:
  static __m512i at(const uint8_t* from, size_t quad, size_t vector) {
    return Avx512::load(from + (quad * kQuadBytes) + (64 * vector));
  }

  // Returns the sum of a b over the quads, in every word.
  static __m512i of_query(const uint8_t* factors) {
    const auto product = [&](size_t offset) {
      return Avx512::Words(_mm512_gf2p8mul_epi8(Avx512::load(factors + offset),
                                                Avx512::load(factors + offset + (4 * kThird))));
    };
    const Avx512::Words lanes{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    Avx512::Words sum = product(0) ^ (product(64) & Avx512::Words(lanes < kThird - 16));
#pragma GCC unroll 4
    for (uint32_t gap = 1; gap < 16; gap *= 2)
      sum ^= Avx512::Words(Avx512::pick(__m512i(sum), __m512i(lanes ^ gap)));
    return __m512i(sum);
  }

  const uint8_t* band_;
  Sums of_columns_[kVectors] = {};
};

// Runs the whole groups from `first`, and returns the first query that is left.
template <size_t Lines>
size_t run_by_winograd(const FieldBand& band, size_t first, const uint8_t* from) {
  constexpr size_t kTurnBytes = kThird * Lines * 64;
  constexpr size_t kTurns = kBandBytes / kTurnBytes;  // to prefetch all but the end of a band
  const WinogradBand winograd(from);
  for (size_t turn = 0; first + kGroup <= band.batch; first += kGroup, ++turn) {
    const bool is_due = turn / kTurns < band.term_count;
    winograd.run_group<Lines>(
        band, first, is_due ? band.next_terms[turn / kTurns] + (turn % kTurns * kTurnBytes) : from);
  }
  return first;
}

}  // namespace

[[gnu::flatten]] void gfni_field_product(const FieldBand& band) {
  if (band.batch <= kGroup && band.term_count == 1) {
    run_group(band, 0,
              [from = band.terms[0], hints = band.prefetches_scan](size_t offset, auto& bytes) {
                if (hints) {
#pragma GCC unroll 8
                  for (size_t i = 0; i < 2 * kVectors; ++i)
                    __builtin_prefetch(from + offset + kPrefetchBytes + (64 * i));
                }
                load_quads(from + offset, bytes);
              });
    return;
  }
  // The first group forms the sum as it multiplies, and leaves it in the cache for the others.
  alignas(64) uint8_t sum[kBandBytes];
  size_t first = 0;
  if (band.term_count > 1) {
    run_group(band, 0, [&](size_t offset, auto& bytes) {
      load_quads(band.terms[0] + offset, bytes);
      for (size_t term = 1; term < band.term_count; ++term) {
#pragma GCC unroll 8
        for (size_t i = 0; i < 2 * kVectors; ++i)
          bytes[i] ^= Avx512::load(band.terms[term] + offset + (64 * i));
      }
#pragma GCC unroll 8
      for (size_t i = 0; i < 2 * kVectors; ++i) Avx512::store(sum + offset + (64 * i), bytes[i]);
    });
    first = kGroup;
  }
  const uint8_t* from = band.term_count > 1 ? sum : band.terms[0];
  const size_t groups = band.batch > first ? (band.batch - first) / kGroup : 0;
  if (groups >= 8 && band.quads == kBandQuads) {
    first = (groups >= 12 * band.term_count ? run_by_winograd<1> : run_by_winograd<4>)(band, first,
                                                                                       from);
  } else if (groups >= 4 * band.term_count) {
    first = run_and_prefetch<2>(band, first, from);
  } else if (groups >= 2 * band.term_count) {
    first = run_and_prefetch<4>(band, first, from);
  } else {
    first = run_and_prefetch<8>(band, first, from);
  }
  for (; first < band.batch; first += kGroup) {
    run_group(band, first, [&](size_t offset, auto& bytes) { load_quads(from + offset, bytes); });
  }
}

}  // namespace blindfetch::cpu
