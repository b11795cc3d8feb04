#include "schemes/rlwe/seal/params.h"

#include <cmath>

#include "crypto/security.h"

namespace blindfetch::seal {

Tree::Tree(size_t degree, size_t selections, size_t dimensions) : selections(selections) {
  const size_t leaves = std::min(degree, std::bit_ceil(divide_up(selections, dimensions)));
  ciphertexts = divide_up(selections, leaves);
  for (size_t step = 1; step < leaves; step *= 2) {
    exponents.push_back(static_cast<uint32_t>((degree / step) + 1));
  }
}

size_t Tree::doublings(size_t selection) const {
  if (exponents.empty()) return 0;
  const size_t last = exponents.size() - 1;
  return selection % first_sibling(last) < parents(last) ? last + 1 : last;
}

hypercube::Packing pack(const rlwe::RlweParams& rlwe_params, size_t selections, size_t dimensions) {
  const Tree tree(rlwe_params.degree, selections, dimensions);
  // A level doubles the length of the vector of all errors, and contents can line up with the
  // result. Its own errors go to both children: the sum over levels of 2 * 4^-(level + 1) is 2/3.
  const double added =
      tree.exponents.empty() ? 0 : kSpectralPeak * rlwe_params.substitution_variance() * 2 / 3;
  const double noise = std::ldexp(std::sqrt((kErrorDeviation * kErrorDeviation) + added),
                                  static_cast<int>(tree.exponents.size()));
  constexpr double kPartingWork = 60;
  return {tree.ciphertexts, tree.exponents.size() * rlwe_params.chain().key_bytes(), noise,
          kPartingWork * static_cast<double>(selections)};
}

}  // namespace blindfetch::seal
