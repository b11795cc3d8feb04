#include "crypto/rlwe/monomials.h"

namespace blindfetch {

Buffer<uint32_t> monomial_factors(Device& device, std::span<const uint32_t> primes,
                                  const RingView& view, const std::vector<Monomial>& monomials) {
  const size_t stride = 2 * view.poly_words();
  std::vector<uint32_t> words(monomials.size() * stride);
  for (size_t i = 0; i < monomials.size(); ++i) {
    size_t at = (i * stride) + monomials[i].power;
    for (const uint32_t prime : primes) {
      const int64_t modulus = prime;
      const int64_t value =
          int64_t{monomials[i].numerator} * inverse_mod(monomials[i].denominator, prime);
      words[at] = static_cast<uint32_t>(((value % modulus) + modulus) % modulus);
      at += view.degree();
    }
  }
  Buffer<uint32_t> factors(device, words);
  const Polys list = Polys::list(factors.data(), monomials.size(), stride);
  device.ntt(view, list);
  device.make_factors(view, list);
  return factors;
}

}  // namespace blindfetch
