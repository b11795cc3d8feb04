// The word product for AVX2: of a few queries, and of a batch over the integers.
#include "kernels/cpu/avx2_limbs.h"

namespace blindfetch::cpu {
namespace {

// Multiplies one query by `Quads` quads, widening them as it goes, and prefetches `Ahead` bytes on.
template <size_t Quads, size_t Ahead>
void stream_quads(const int8_t* band, const uint32_t* limbs, uint32_t* sums) {
  Words totals[kQuadVectors];
#pragma GCC unroll 8
  for (size_t i = 0; i < kQuadVectors; ++i) totals[i] = load_words(sums + (8 * i));
#pragma GCC unroll 1
  for (size_t quad = 0; quad < Quads; ++quad, band += kQuadBytes, limbs += 4) {
    const Words factors[4] = {Words{} + limbs[0], Words{} + limbs[1], Words{} + limbs[2],
                              Words{} + limbs[3]};
#pragma GCC unroll 8
    for (size_t i = 0; i < kQuadVectors; ++i) {
      if (i % 2 == 0) __builtin_prefetch(band + Ahead + (32 * i));
      const Shorts even = widen(band, 0, i);
      const Shorts odd = widen(band, 1, i);
      const Words low = multiply(even, factors[0]) + multiply(odd, factors[2]);
      const Words high = multiply(even, factors[1]) + multiply(odd, factors[3]);
      totals[i] = fenced(totals[i] + low + (high << 16U));
    }
  }
#pragma GCC unroll 8
  for (size_t i = 0; i < kQuadVectors; ++i) store_words(sums + (8 * i), totals[i]);
}

void add_limb_sums(uint32_t* sums, Words low, Words high) { add_words(sums, low + (high << 16U)); }

void add_limb_sums(int64_t* sums, Words low, Words high) {
  const auto add_half = [](int64_t* half, __m128i low_half, __m128i high_half) {
    auto* to = reinterpret_cast<__m256i*>(half);
    _mm256_storeu_si256(to, _mm256_loadu_si256(to) + _mm256_cvtepi32_epi64(low_half) +
                                _mm256_slli_epi64(_mm256_cvtepi32_epi64(high_half), 16));
  };
  add_half(sums, _mm256_castsi256_si128(__m256i(low)), _mm256_castsi256_si128(__m256i(high)));
  add_half(sums + 4, _mm256_extracti128_si256(__m256i(low), 1),
           _mm256_extracti128_si256(__m256i(high), 1));
}

// Widens half the columns once, then runs every query over them.
template <class Sum>
void batch_band(const BandProduct<Sum>& product) {
  BandPrefetcher prefetcher(product.next_band, product.next_band, 2 * product.batch);
  alignas(64) LimbStep wide[kLimbSteps];
  for (size_t left = 0; left < kQuadVectors; left += kLimbVectors) {
    for (size_t quad = 0; quad < kBandQuads; ++quad) {
#pragma GCC unroll 8
      for (size_t i = 0; i < 2 * kLimbVectors; ++i) {
        const size_t step = i / kLimbVectors;
        wide[(2 * quad) + step][i % kLimbVectors] =
            widen(product.band + (quad * kQuadBytes), step, left + (i % kLimbVectors));
      }
    }
    for (size_t query = 0; query < product.batch; ++query) {
      prefetcher.take_turn();
      const LimbSums limb_sums =
          multiply_steps(wide, product.limbs + (query * kBandRows), kLimbSteps / kRunSteps);
      Sum* sums = product.sums + (query * kPanelColumns) + (8 * left);
#pragma GCC unroll 4
      for (size_t i = 0; i < kLimbVectors; ++i)
        add_limb_sums(sums + (8 * i), limb_sums.low[i], limb_sums.high[i]);
    }
  }
}

}  // namespace

void avx2_split_words(uint32_t* limbs, const uint32_t* words) {
  for (size_t i = 0; i < kBandRows; i += 8) store_words(limbs + i, limbs_of(load_words(words + i)));
}

[[gnu::flatten]] void avx2_word_product(const BandProduct<uint32_t>& product) {
  if (product.batch > 2) {
    batch_band(product);
    return;
  }
  for (size_t query = 0; query < product.batch; ++query) {
    stream_quads<kBandQuads, kPrefetchBytes>(product.band, product.limbs + (query * kBandRows),
                                             product.sums + (query * kPanelColumns));
  }
}

[[gnu::flatten]] void avx2_exact_word_product(const BandProduct<int64_t>& product) {
  batch_band(product);
}

[[gnu::flatten]] void avx2_word_product_of_pair(const BandPair& pair) {
  constexpr size_t kTurn = 4;  // in quads
  for (size_t quad = 0; quad < kBandQuads; quad += kTurn) {
    for (size_t i = 0; i < 2; ++i) {
      stream_quads<kTurn, kPrefetchBytes / 2>(pair.bands[i] + (quad * kQuadBytes),
                                              pair.limbs + (4 * quad), pair.sums[i]);
    }
  }
}

}  // namespace blindfetch::cpu
