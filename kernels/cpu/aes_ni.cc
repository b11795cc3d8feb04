// The expansion of point functions with x86's AES instructions.
#include <immintrin.h>

#include "kernels/cpu/point_leaves.h"

namespace blindfetch::cpu {
namespace {

using point_function::Block;

// It makes each round's key as it goes, since a key encrypts only a few blocks.
struct InstructionAes {
  template <uint32_t Count>
  void operator()(const Block& first_key, Block (&blocks)[Count]) const {
    constexpr int kConstants[10]{1, 2, 4, 8, 16, 32, 64, 128, 27, 54};
    // The last word, turned by a byte, in all four places. ShiftRows then leaves it as it is.
    const __m128i last_turned = _mm_set1_epi32(0x0C0F0E0D);
    auto key = __builtin_bit_cast(__m128i, first_key);
    __m128i states[Count];
    for (uint32_t i = 0; i < Count; ++i) states[i] = __builtin_bit_cast(__m128i, blocks[i]) ^ key;
#pragma GCC unroll 10
    for (uint32_t round = 0; round < 10; ++round) {
      const __m128i substituted = _mm_aesenclast_si128(_mm_shuffle_epi8(key, last_turned),
                                                       _mm_set1_epi32(kConstants[round]));
      key ^= _mm_slli_si128(key, 4);
      key ^= _mm_slli_si128(key, 8) ^ substituted;
#pragma GCC unroll 4
      for (__m128i& state : states)
        state = round < 9 ? _mm_aesenc_si128(state, key) : _mm_aesenclast_si128(state, key);
    }
    for (uint32_t i = 0; i < Count; ++i) blocks[i] = __builtin_bit_cast(Block, states[i]);
  }
};

}  // namespace

[[gnu::flatten]] void aes_ni_expand_leaves(const LeafRange& range) {
  expand_leaves_with(InstructionAes(), range);
}

}  // namespace blindfetch::cpu
