// What the products that use GFNI's affine transform share.
#pragma once

#include "kernels/cpu/avx512_vector.h"

namespace blindfetch::cpu {
// Each file that includes this has its own -m flags, and so needs its own copy.
namespace {  // NOLINT(cert-dcl59-cpp,misc-anonymous-namespace-in-header)

using Octet = __m512i[8];

// GCC 12 copies sums of any other type round each instruction.
using Parities = int32_t __attribute__((vector_size(64)));

// Within each 16-byte lane, a round rotates the bits of (vector, byte) left by one.
template <size_t Rounds>
void shuffle_bytes(Octet& v) {
#pragma GCC unroll 4
  for (size_t round = 0; round < Rounds; ++round) {
    Octet next;
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; ++i) {
      next[2 * i] = _mm512_unpacklo_epi8(v[i], v[i + 4]);
      next[(2 * i) + 1] = _mm512_unpackhi_epi8(v[i], v[i + 4]);
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; ++i) v[i] = next[i];
  }
}

inline __m512i affine(__m512i bytes, __m512i matrices) {
  return _mm512_gf2p8affine_epi64_epi8(bytes, matrices, 0);
}

inline __m512i repeat_eight(const uint8_t* bytes) {
  int64_t word = 0;
  __builtin_memcpy(&word, bytes, sizeof word);
  return _mm512_set1_epi64(word);
}

}  // namespace
}  // namespace blindfetch::cpu
