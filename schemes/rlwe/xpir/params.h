// The `xpir` scheme: a hypercube whose query has a ciphertext for every selection bit.
#pragma once

#include "crypto/security.h"
#include "schemes/rlwe/hypercube/params.h"

namespace blindfetch::xpir {

// The first has the smallest ciphertexts. The others hold more data in as much memory, and reach
// 192, 256 and 256 bits of security.
inline constexpr std::array<rlwe::RlweParams, 4> kRlweParams{{{2048, {67104769, 67084289}},
                                                              {4096, {1073692673, 1073668097}},
                                                              {4096, {268369921, 268361729}},
                                                              {8192, {1073692673, 1073643521}}}};

// Returns the packing of `xpir`: a fresh ciphertext for each selection, and no keys.
inline hypercube::Packing pack(const rlwe::RlweParams& /*rlwe_params*/, size_t selections,
                               size_t /*dimensions*/) {
  constexpr double kLoadWork = 12;
  return {selections, 0, kErrorDeviation, kLoadWork * static_cast<double>(selections)};
}

inline constexpr hypercube::Variant kVariant{"xpir", 1, 4, kRlweParams, pack};

}  // namespace blindfetch::xpir
