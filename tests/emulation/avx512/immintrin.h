// Stands in for the compiler's intrinsics, so that the AVX-512 kernels are tested on any
// processor. SIMDe supplies all but the two widening conversions below.
#pragma once

#define SIMDE_NO_NATIVE
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

#include <cstring>

template <class Narrow, class Wide, class Vector>
static __m512i sign_extend(Vector from) {
  Narrow narrow[sizeof(Vector) / sizeof(Narrow)];
  Wide wide[sizeof(Vector) / sizeof(Narrow)];
  std::memcpy(narrow, &from, sizeof narrow);
  for (size_t i = 0; i < sizeof(Vector) / sizeof(Narrow); ++i) wide[i] = narrow[i];
  return _mm512_loadu_si512(wide);
}

#define _mm512_cvtepi8_epi32 sign_extend<int8_t, int32_t>
#define _mm512_cvtepi32_epi64 sign_extend<int32_t, int64_t>
