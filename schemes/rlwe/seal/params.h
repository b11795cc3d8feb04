// The `seal` scheme: a hypercube whose query holds its selection bits as the coefficients of a few
// ciphertexts, which the server expands.
#pragma once

#include <algorithm>

#include "schemes/rlwe/hypercube/params.h"

namespace blindfetch::seal {

// How a query's ciphertexts expand into one for each selection. Selection j is coefficient j /
// ciphertexts of ciphertext j % ciphertexts. Level i splits the coefficients by bit i of their
// position, so it takes ciphertext j to j and j + first_sibling(i).
struct Tree {
  // Makes the tree of the fewest levels that needs no more ciphertexts than there are dimensions,
  // as far as the degree allows.
  Tree(size_t degree, size_t selections, size_t dimensions);
  explicit Tree(const hypercube::Params& params)
      : Tree(params.rlwe_params().degree, params.selections(), params.shape().dimensions.size()) {}

  // Returns how many ciphertexts there are before a level, which is the index of its first new one.
  size_t first_sibling(size_t level) const { return ciphertexts << level; }

  // Returns how many ciphertexts a level splits. Only the last level leaves any as they are.
  size_t parents(size_t level) const {
    return std::min(first_sibling(level), selections - first_sibling(level));
  }

  // Returns how many splits lead to a selection. Each doubles the value that it decrypts to.
  size_t doublings(size_t selection) const;

  size_t selections;
  size_t ciphertexts;  // in one query
  // For each level, the k for which X -> X^k negates the coefficients that it moves away.
  std::vector<uint32_t> exponents;
};

// No frequency of a key's errors or of the secret has more than this times its mean power, but
// once in 2^42 keys. Contents can put all their own power there.
inline constexpr double kSpectralPeak = 42;

// Returns the packing of `seal`: the tree's few ciphertexts, and a key for each of its levels.
hypercube::Packing pack(const rlwe::RlweParams& rlwe_params, size_t selections, size_t dimensions);

// For 128 and 256 bits of security.
inline constexpr std::array<rlwe::RlweParams, 2> kRlweParams{
    {{4096, {1073668097, 1073651713}, 1073692673}, {8192, {1073643521, 1073479681}, 1073692673}}};

inline constexpr hypercube::Variant kVariant{"seal", 1, 3, kRlweParams, pack};

}  // namespace blindfetch::seal
