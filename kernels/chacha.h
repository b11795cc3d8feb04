// ChaCha20 (RFC 8439), and the uniform polynomial that a public seed stands for. A library's cipher
// cannot run on the GPU, where seeds are expanded.
//
// These are static because files with their own -m flags include them; see cpu/isa_kernels.h.
#pragma once

#include <cstdint>

#include "kernels/views.h"

namespace blindfetch {

inline constexpr uint32_t kSeedWords = 8;
inline constexpr uint32_t kChachaWords = 16;

// Applies ChaCha's quarter round to four words, in place.
template <class Word>
BLINDFETCH_ANYWHERE static inline void chacha_quarter(Word& a, Word& b, Word& c, Word& d) {
  const auto mix = [](Word& sum, const Word& term, Word& turned, uint32_t bits) {
    sum += term;
    turned ^= sum;
    turned = (turned << bits) | (turned >> (32 - bits));
  };
  mix(a, b, d, 16);
  mix(c, d, b, 12);
  mix(a, b, d, 8);
  mix(c, d, b, 7);
}

// Writes to `x` the block with this counter, under a key of eight words. If Word is a vector, it
// computes one block in each lane. The nonce's third word is zero.
template <class Word>
BLINDFETCH_ANYWHERE static inline void chacha20(Word (&x)[kChachaWords], const uint32_t* key,
                                                const Word& counter, uint32_t nonce0,
                                                uint32_t nonce1) {
  const uint32_t start[kChachaWords] = {
      0x61707865, 0x3320646E, 0x79622D32, 0x6B206574, key[0], key[1], key[2], key[3],
      key[4],     key[5],     key[6],     key[7],     0,      nonce0, nonce1, 0};
  for (uint32_t i = 0; i < kChachaWords; ++i) x[i] = Word{} + start[i];
  x[12] = counter;
  for (uint32_t round = 0; round < 10; ++round) {
    chacha_quarter(x[0], x[4], x[8], x[12]);
    chacha_quarter(x[1], x[5], x[9], x[13]);
    chacha_quarter(x[2], x[6], x[10], x[14]);
    chacha_quarter(x[3], x[7], x[11], x[15]);
    chacha_quarter(x[0], x[5], x[10], x[15]);
    chacha_quarter(x[1], x[6], x[11], x[12]);
    chacha_quarter(x[2], x[7], x[8], x[13]);
    chacha_quarter(x[3], x[4], x[9], x[14]);
  }
  for (uint32_t i = 0; i < kChachaWords; ++i) x[i] += start[i];
  x[12] += counter;
}

// Returns a mask of ones with the same bit length as the prime.
BLINDFETCH_ANYWHERE static inline uint32_t length_mask(uint32_t prime) {
  for (uint32_t shift = 1; shift < 32; shift *= 2) prime |= prime >> shift;
  return prime;
}

// Writes one block of the residues of a seed's polynomial. Residue i for the prime numbered `index`
// is word i of the key stream with nonce (index, attempt), cut to the prime's length, at the first
// attempt that puts it below the prime. So it is exactly uniform, and no block depends on another.
BLINDFETCH_ANYWHERE static inline void uniform_block(uint32_t (&residues)[kChachaWords],
                                                     const uint32_t* seed, uint32_t block,
                                                     uint32_t index, uint32_t prime) {
  const uint32_t mask = length_mask(prime);
  for (uint32_t& residue : residues) residue = prime;
  for (uint32_t attempt = 0, missing = 1; missing != 0; ++attempt) {
    uint32_t words[kChachaWords];
    chacha20(words, seed, block, index, attempt);
    missing = 0;
    for (uint32_t i = 0; i < kChachaWords; ++i) {
      if (residues[i] >= prime) residues[i] = words[i] & mask;
      missing += residues[i] >= prime ? 1 : 0;
    }
  }
}

}  // namespace blindfetch
