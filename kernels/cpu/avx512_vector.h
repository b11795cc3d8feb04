// The vector operations that vector_ntt.h asks for, in AVX-512.
#pragma once

#include <immintrin.h>

#include <cstddef>
#include <cstdint>

namespace blindfetch::cpu {
// Each file that includes this has its own -m flags, and so needs its own copy.
namespace {  // NOLINT(cert-dcl59-cpp,misc-anonymous-namespace-in-header)

// The `Simd` argument of the shared loops, with sixteen 32-bit lanes.
struct Avx512 {
  using Vector = __m512i;
  using Words = uint32_t __attribute__((vector_size(sizeof(Vector))));
  using Wide = uint64_t __attribute__((vector_size(sizeof(Vector))));
  static constexpr size_t kLanes = 16;
  static constexpr size_t kTileColumns = 4;  // of the ring product: 16 sums in 32 registers
  static constexpr size_t kRunLevels = 4;
  static constexpr bool kOneLevelAPass = false;

  static Vector load(const void* from) { return _mm512_loadu_si512(from); }
  static Vector widen(const void* from) {
    return _mm512_cvtepi8_epi32(_mm_loadu_si128(static_cast<const __m128i*>(from)));
  }
  static void store(void* to, Vector x) { _mm512_storeu_si512(to, x); }
  static Vector repeat(uint32_t x) { return _mm512_set1_epi32(static_cast<int>(x)); }
  static Vector add(Vector a, Vector b) { return _mm512_add_epi32(a, b); }
  static Vector subtract(Vector a, Vector b) { return _mm512_sub_epi32(a, b); }
  static Vector multiply(Vector a, Vector b) { return _mm512_mullo_epi32(a, b); }
  static Vector reduce_once(Vector x, Vector bound) {
    return _mm512_min_epu32(x, subtract(x, bound));
  }
  static Vector top_bit(Vector x) { return Vector(Words(x) >> 31U); }
  static Vector pick(Vector x, Vector lanes) { return _mm512_permutexvar_epi32(lanes, x); }
  static Vector odd_lanes(Vector x) { return _mm512_shuffle_epi32(x, _MM_PERM_DDBB); }
  template <class Any>
  static Any in_register(Any x) {
    return x;
  }
  static Vector load_odd_lanes(const uint32_t* from) { return odd_lanes(load(from)); }

  static Wide multiply_wide(Vector a, Vector b) { return Wide(_mm512_mul_epu32(a, b)); }
  static Wide repeat_wide(uint64_t x) { return Wide{} + x; }
  static Vector high_halves(Wide x) { return odd_lanes(Vector(x)); }
  static Vector high_words(Wide even, Wide odd) {
    return _mm512_mask_shuffle_epi32(Vector(odd), 0x5555, Vector(even), _MM_PERM_DDBB);
  }
  static Vector low_words(Wide even, Wide odd) {
    return _mm512_mask_shuffle_epi32(Vector(even), 0xAAAA, Vector(odd), _MM_PERM_CCAA);
  }
  static void load_wide(Wide& even, Wide& odd, const uint64_t* from) {
    even = Wide(load(from));
    odd = Wide(load(from + (kLanes / 2)));
  }
  static void store_wide(uint64_t* to, Wide even, Wide odd) {
    store(to, Vector(even));
    store(to + (kLanes / 2), Vector(odd));
  }

  // Every zip is the perfect shuffle, so a level's roots repeat with period Count.
  static void permute(Vector& a, Vector& b, Vector first, uint32_t second_offset) {
    const Vector low = _mm512_permutex2var_epi32(a, first, b);
    b = _mm512_permutex2var_epi32(a, add(first, repeat(second_offset)), b);
    a = low;
  }
  static void zip_end(Vector& a, Vector& b) {
    permute(a, b, _mm512_set_epi32(23, 7, 22, 6, 21, 5, 20, 4, 19, 3, 18, 2, 17, 1, 16, 0), 8);
  }
  static void unzip_end(Vector& a, Vector& b) {
    permute(a, b, _mm512_set_epi32(30, 28, 26, 24, 22, 20, 18, 16, 14, 12, 10, 8, 6, 4, 2, 0), 1);
  }
  template <size_t Count>
  static void zip(Vector& a, Vector& b) {
    zip_end(a, b);
  }
  template <size_t Count>
  static void unzip(Vector& a, Vector& b) {
    unzip_end(a, b);
  }
  template <size_t Count>
  static Vector roots(const void* from) {
    if constexpr (Count == 2) {
      return _mm512_broadcastq_epi64(_mm_loadl_epi64(static_cast<const __m128i*>(from)));
    } else if constexpr (Count == 4) {
      return _mm512_broadcast_i32x4(_mm_loadu_si128(static_cast<const __m128i*>(from)));
    } else if constexpr (Count == 8) {
      return _mm512_broadcast_i64x4(_mm256_loadu_si256(static_cast<const __m256i*>(from)));
    } else {
      return load(from);
    }
  }
  // A load one word further on spares a shuffle. Other words follow every table of quotients.
  template <size_t Count>
  static Vector odd_roots(const uint32_t* from) {
    return roots<Count>(from + 1);
  }
};

}  // namespace
}  // namespace blindfetch::cpu
