// What AVX2's word products share. Its byte multiply saturates, so they widen the matrix to 16 bits
// and split each word into two signed 16-bit limbs.
//
// A step is two rows of a quad: first rows 0 and 2, and then rows 1 and 3.
#pragma once

#include <immintrin.h>

#include "kernels/cpu/isa_kernels.h"

namespace blindfetch::cpu {
// Only files with AVX2's -m flags may have a copy of these.
namespace {  // NOLINT(cert-dcl59-cpp,misc-anonymous-namespace-in-header)

// Eight sums, or eight words; and one step of eight columns.
using Words = uint32_t __attribute__((vector_size(32)));
using Shorts = int16_t __attribute__((vector_size(32)));

inline constexpr size_t kQuadVectors = kQuadBytes / sizeof(Words);
inline constexpr size_t kLimbVectors = kQuadVectors / 2;
inline constexpr size_t kLimbSteps = 2 * kBandQuads;  // in a band

inline Words load_words(const uint32_t* from) {
  return Words(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)));
}

inline void store_words(uint32_t* to, Words words) {
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), __m256i(words));
}

inline void add_words(uint32_t* to, Words words) { store_words(to, load_words(to) + words); }

// Returns the limbs of two quads' words: for each step, its low limbs and then its high ones.
inline Words limbs_of(Words words) {
  const __m256i order = _mm256_broadcastsi128_si256(
      _mm_setr_epi8(0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15));
  return Words(_mm256_shuffle_epi8(__m256i((words + 0x8000) ^ 0x8000), order));
}

// Returns one step of a quad, for one vector of its columns.
inline Shorts widen(const int8_t* quad, size_t step, size_t vector) {
  const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(quad) + vector);
  return Shorts(step == 0 ? _mm256_maddubs_epi16(_mm256_set1_epi16(1), bytes)
                          : _mm256_srai_epi16(bytes, 8));
}

inline Words multiply(Shorts step, Words limbs) {
  return Words(_mm256_madd_epi16(__m256i(step), __m256i(limbs)));
}

// Keeps the compiler from regrouping a chain of sums, or from starting later loads before this
// value is ready. Either would spill the sums.
template <class Vector>
Vector fenced(Vector x) {
  asm volatile("" : "+x"(x) : : "memory");
  return x;
}

// Adds the products of one vector of a step with its low and its high limbs. It is assembly because
// compilers add copies and spills to a long run of these.
inline void multiply_add(Words& low, Words& high, const Shorts& values, Words low_limbs,
                         Words high_limbs) {
  Words first;
  Words second;
  asm volatile(
      "vmovdqa %[values], %[second]\n\t"
      "vpmaddwd %[low_limbs], %[second], %[first]\n\t"
      "vpaddd %[first], %[low], %[low]\n\t"
      "vpmaddwd %[high_limbs], %[second], %[second]\n\t"
      "vpaddd %[second], %[high], %[high]"
      : [low] "+x"(low), [high] "+x"(high), [first] "=&x"(first), [second] "=&x"(second)
      : [values] "m"(values), [low_limbs] "x"(low_limbs), [high_limbs] "x"(high_limbs)
      : "memory");
}

// The sums of each limb of one query, over as many vectors of columns as fill the registers. They
// are exact for a band of bytes: 256 rows of 2^15 * 2^7 stay within 2^30.
struct LimbSums {
  Words total(size_t vector) const { return low[vector] + (high[vector] << 16U); }

  Words low[kLimbVectors];
  Words high[kLimbVectors];
};

using LimbStep = Shorts[kLimbVectors];

// The steps of one run of the inner loop. Unrolling it whole saves 4%, and it still fits the cache
// of decoded instructions.
inline constexpr size_t kRunSteps = 32;

// Returns the product of `runs` runs of steps and one query's limbs.
[[gnu::always_inline]] inline LimbSums multiply_steps(const LimbStep* steps, const uint32_t* limbs,
                                                      size_t runs) {
  Words low[kLimbVectors] = {};
  Words high[kLimbVectors] = {};
#pragma GCC unroll 1
  for (; runs > 0; --runs, steps += kRunSteps, limbs += 2 * kRunSteps) {
    asm volatile("" : "+r"(steps));  // or each step's address would be kept on the stack
#pragma GCC unroll 32
    for (size_t step = 0; step < kRunSteps; ++step) {
      const Words low_limbs = Words{} + limbs[2 * step];
      const Words high_limbs = Words{} + limbs[(2 * step) + 1];
#pragma GCC unroll 4
      for (size_t i = 0; i < kLimbVectors; ++i)
        multiply_add(low[i], high[i], steps[step][i], low_limbs, high_limbs);
    }
  }
  return {{low[0], low[1], low[2], low[3]}, {high[0], high[1], high[2], high[3]}};
}

// Fetches two bands, which may be the same, at an even pace over a number of turns.
class BandPrefetcher {
 public:
  BandPrefetcher(const int8_t* first, const int8_t* second, size_t turns)
      : first_(first), second_(second), lines_(((kBandBytes / 64) + turns - 1) / turns) {}

  void take_turn() {
    for (size_t i = 0; i < lines_ && at_ != kBandBytes; ++i, at_ += 64) {
      __builtin_prefetch(first_ + at_, 0, 2);
      __builtin_prefetch(second_ + at_, 0, 2);
    }
  }

 private:
  const int8_t* first_;
  const int8_t* second_;
  size_t at_ = 0;
  size_t lines_;
};

}  // namespace
}  // namespace blindfetch::cpu
