// A Damgard-Jurik private key. It works mod the powers of each prime by itself, and every
// exponentiation is GMP's side-channel-silent one.
#pragma once

#include <array>
#include <vector>

#include "crypto/damgard_jurik/public_key.h"

namespace blindfetch::damgard_jurik {

class PrivateKey {
 public:
  // With a modulus of exactly `bits`, a multiple of 16, for levels up to `levels`.
  static PrivateKey generate(uint32_t bits, size_t levels);
  // The primes are distinct, and of one length.
  PrivateKey(const Integer& first, const Integer& second, size_t levels);

  const Integer& modulus() const { return modulus_; }

  // Writes a fresh encryption of zero or one, by the same steps for both.
  void encrypt_bit(size_t level, uint32_t bit, ByteSpan ciphertext) const;
  // Any number gives some plaintext.
  Integer decrypt(size_t level, const Integer& ciphertext) const;

 private:
  // One prime at one level s.
  struct Half {
    Half(const Integer& prime, const Integer& modulus, size_t level);

    // Of a number that is 1 mod the prime: its logarithm over the prime, mod prime^s.
    Integer logarithm(const Integer& value) const;
    Integer residue() const;

    Integer prime;
    size_t level;
    Integer plain;                  // prime^s
    Integer cipher;                 // prime^(s + 1)
    std::vector<Integer> inverses;  // of 1 to s
    Integer scale;
    Integer root_exponent;
  };

  struct Level {
    std::array<Half, 2> halves;
    Integer inverse;  // of the first's `cipher`, mod the second's
  };

  Integer modulus_;
  std::vector<Level> levels_;
};

}  // namespace blindfetch::damgard_jurik
