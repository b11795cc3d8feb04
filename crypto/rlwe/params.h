// The RLWE layer's rings, and its ciphertexts as they travel.
//
// A ciphertext is a mask a and a body b, and its phase under the secret s is b + a * s.
// - A *seeded* one is a seed that stands for the mask, then the body's residues in NTT form, each
//   in as many bits as its prime has.
// - A *compact* one is the coefficients of the mask and then of the body, as fractions of the
//   modulus, cut to a few bits.
// - A *switching key* turns another secret r, which is s(X^k) or s^2, back into s. It is a seeded
//   ciphertext for each prime, under the special prime as well, whose phase is special * r mod that
//   prime and zero mod the others, plus an error.
#pragma once

#include <array>
#include <bit>
#include <vector>

#include "kernels/chacha.h"
#include "kernels/views.h"

namespace blindfetch::rlwe {

inline constexpr size_t kSeedBytes = kSeedWords * sizeof(uint32_t);

// The bits in each coefficient of a compact ciphertext.
struct Precision {
  static constexpr uint32_t kMostBits = 30;

  // Returns the size of a compact ciphertext in a ring of this degree.
  size_t bytes(size_t degree) const { return degree / 8 * (mask_bits + body_bits); }
  bool operator==(const Precision&) const = default;

  uint32_t mask_bits;
  uint32_t body_bits;
};

// Returns how a seeded ciphertext packs its residues mod one prime, for `rows` polynomials.
constexpr BitFields residue_fields(size_t rows, size_t degree, uint32_t prime) {
  return {rows, degree, static_cast<uint32_t>(std::bit_width(prime)), 0, prime};
}

// A ring's degree and the primes of its modulus, and the special prime that only switching keys
// use. No prime is over twice another.
struct ModulusChain {
  // Returns the 32-bit words in one polynomial.
  size_t poly_words() const { return primes.size() * degree; }

  // Returns the primes of a switching key: the chain's, and then the special prime if there is one.
  std::vector<uint32_t> key_primes() const;

  // Returns the bits of security, from security.h, of the modulus of all the key primes, or zero.
  uint32_t security() const;

  // These return the sizes of one seeded ciphertext and of one switching key.
  size_t seeded_bytes() const;
  size_t key_bytes() const;

  // Returns the chain with only its first `count` primes, and the same special prime.
  ModulusChain shortened(size_t count) const;

  bool operator==(const ModulusChain&) const = default;

  uint32_t degree;
  std::vector<uint32_t> primes;
  uint32_t special_prime = 0;  // zero if there are no switching keys
};

// The parameters of a chain of two primes, whose modulus fits 64 bits.
struct RlweParams {
  // These return the parameters as a chain, the product of the two primes, and the 32-bit words in
  // one polynomial.
  ModulusChain chain() const { return {degree, {primes.begin(), primes.end()}, special_prime}; }
  uint64_t modulus() const { return uint64_t{primes[0]} * primes[1]; }
  size_t poly_words() const { return primes.size() * degree; }

  // Returns the variance that one substitution adds to a phase, on average over keys.
  double substitution_variance() const;

  bool operator==(const RlweParams&) const = default;

  uint32_t degree;
  std::array<uint32_t, 2> primes;
  uint32_t special_prime = 0;
};

}  // namespace blindfetch::rlwe
