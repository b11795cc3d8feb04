// Stands in for the compiler's intrinsics, so that the AVX-512 kernels are tested on any
// processor. SIMDe supplies all but the few below.
#pragma once

#define SIMDE_NO_NATIVE
#define SIMDE_NO_INLINE           // or the unrolled NTT takes minutes to compile
#define SIMDE_FLOAT32_TYPE float  // or it pastes literals together, which the linter cannot place
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#include <simde/x86/gfni.h>

#include <cstring>

template <class Narrow, class Wide, class Vector>
static __m512i sign_extend(Vector from) {
  Narrow narrow[sizeof(Vector) / sizeof(Narrow)];
  Wide wide[sizeof(Vector) / sizeof(Narrow)];
  std::memcpy(narrow, &from, sizeof narrow);
  for (size_t i = 0; i < sizeof(Vector) / sizeof(Narrow); ++i) wide[i] = narrow[i];
  return _mm512_loadu_si512(wide);
}

static __m512i mask_shuffle(__m512i kept, unsigned mask, __m512i from, unsigned order) {
  uint32_t source[16];
  uint32_t result[16];
  std::memcpy(source, &from, sizeof source);
  std::memcpy(result, &kept, sizeof result);
  for (unsigned i = 0; i < 16; ++i) {
    if ((mask >> i) % 2 != 0) result[i] = source[(i / 4 * 4) + ((order >> (i % 4 * 2)) % 4)];
  }
  return _mm512_loadu_si512(result);
}

static __m512i multiply_add_52(__m512i sums, __m512i a, __m512i b) {
  constexpr long long kLow = (1LL << 52) - 1;
  using Unsigned = uint64_t __attribute__((vector_size(64)));
  return __m512i(Unsigned(sums) + ((Unsigned(a & kLow) * Unsigned(b & kLow)) & kLow));
}

#define _mm512_madd52lo_epu64 multiply_add_52
#define _MM_PERM_CCAA 0xA0
#define _MM_PERM_DDBB 0xF5
#define _mm512_mask_shuffle_epi32 mask_shuffle
#define _mm512_shuffle_epi32(from, order) mask_shuffle(from, 0xFFFF, from, order)
#define _mm512_cvtepi8_epi32 sign_extend<int8_t, int32_t>
#define _mm512_cvtepi32_epi64 sign_extend<int32_t, int64_t>
