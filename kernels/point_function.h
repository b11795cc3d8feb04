// The keys of a distributed point function (Boyle, Gilboa and Ishai), and one step of expanding
// one. docs/how-it-works/dpf.md has the construction.
//
// The functions are static because files with their own -m flags include them; see
// cpu/isa_kernels.h.
#pragma once

#include <cstdint>

#include "kernels/views.h"

namespace blindfetch::point_function {

// A key stands for a binary tree. Each leaf gives this many words of selection, and so rows.
inline constexpr uint32_t kLeafWords = 16;
inline constexpr uint32_t kLeafRows = 32 * kLeafWords;
inline constexpr uint32_t kMostLevels = 22;

// Where the parts of a key start, in words. Only the root's seed and bit differ between two
// parties.
inline constexpr uint32_t kSalt = 0;
inline constexpr uint32_t kRootSeed = 4;
inline constexpr uint32_t kLeafCorrection = 8;
// A word for left children and one for right, with a bit for each level. The top bit of the first
// is the root's.
inline constexpr uint32_t kBitCorrections = kLeafCorrection + kLeafWords;
inline constexpr uint32_t kSeedCorrections = kBitCorrections + 2;  // four words for each level

BLINDFETCH_ANYWHERE static constexpr uint32_t key_words(uint32_t levels) {
  return kSeedCorrections + (4 * levels);
}

// An AES block or key, as little-endian words.
struct Block {
  uint32_t words[4];
};

struct Node {
  Block seed;
  uint32_t bit;  // whether its children take the corrections
};

// Sets `blocks` to what the seeds at a depth encrypt: the salt, with 4 * depth + i added by XOR.
template <uint32_t Count>
BLINDFETCH_ANYWHERE static inline void salt_blocks(const uint32_t* key, uint32_t depth,
                                                   Block (&blocks)[Count]) {
  for (uint32_t i = 0; i < Count; ++i) {
    blocks[i] = {{key[kSalt] ^ ((4 * depth) + i), key[kSalt + 1], key[kSalt + 2], key[kSalt + 3]}};
  }
}

// Returns a block, with a correction added if `bit` is 1.
BLINDFETCH_ANYWHERE static inline Block corrected(Block block, const uint32_t* correction,
                                                  uint32_t bit) {
  for (uint32_t i = 0; i < 4; ++i) block.words[i] ^= correction[i] & (0 - bit);
  return block;
}

BLINDFETCH_ANYWHERE static inline Node root_of(const uint32_t* key) {
  return {corrected({}, key + kRootSeed, 1), key[kBitCorrections] >> 31U};
}

// In the next two, aes(key, blocks) encrypts an array of blocks in place with AES-128.

// Sets `children` to the left and the right child of a node.
template <class Aes>
BLINDFETCH_ANYWHERE static inline void split(const Aes& aes, const uint32_t* key, uint32_t depth,
                                             Node node, Node (&children)[2]) {
  Block blocks[3];
  salt_blocks(key, depth, blocks);
  aes(node.seed, blocks);
  for (uint32_t side = 0; side < 2; ++side) {
    children[side] = {
        corrected(blocks[side], key + kSeedCorrections + (4 * depth), node.bit),
        ((blocks[2].words[0] >> side) ^ (node.bit & (key[kBitCorrections + side] >> depth))) & 1U};
  }
}

// Sets `blocks` to the selection of a leaf, in a tree of `levels`.
template <class Aes>
BLINDFETCH_ANYWHERE static inline void select(const Aes& aes, const uint32_t* key, uint32_t levels,
                                              Node leaf, Block (&blocks)[4]) {
  salt_blocks(key, levels, blocks);
  aes(leaf.seed, blocks);
  for (uint32_t i = 0; i < 4; ++i)
    blocks[i] = corrected(blocks[i], key + kLeafCorrection + (4 * i), leaf.bit);
}

}  // namespace blindfetch::point_function
