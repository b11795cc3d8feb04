// A Damgard-Jurik private key. It works mod the powers of each prime by itself, and every
// exponentiation is GMP's side-channel-silent one.
#pragma once

#include <array>
#include <vector>

#include "crypto/damgard_jurik/public_key.h"

namespace blindfetch::damgard_jurik {

// Encrypts and decrypts at each level from 1 up to a limit; public_key.h defines the levels.
class PrivateKey {
 public:
  // Returns a fresh key for levels up to `levels`. Its modulus has exactly `bits` bits, which must
  // be a multiple of 16.
  static PrivateKey generate(uint32_t bits, size_t levels);

  // Makes the key of two distinct primes of one length, for levels up to `levels`.
  PrivateKey(const Integer& first, const Integer& second, size_t levels);

  // Returns the public modulus N, the product of the primes.
  const Integer& modulus() const { return modulus_; }

  // Writes a fresh encryption of `bit`, which is 0 or 1, by the same steps for both. `ciphertext`
  // must have room for a number below N^(level + 1).
  void encrypt_bit(size_t level, uint32_t bit, ByteSpan ciphertext) const;

  // Returns the plaintext, which is below N^level. Any number decrypts to some plaintext.
  Integer decrypt(size_t level, const Integer& ciphertext) const;

 private:
  // The values that depend on one of the two primes, at one level s.
  struct Half {
    Half(const Integer& prime, const Integer& modulus, size_t level);

    // Takes a number that is 1 mod the prime, and returns its p-adic logarithm divided by the
    // prime, mod prime^s.
    Integer logarithm(const Integer& value) const;

    // Returns a random N^s-th power mod prime^(s + 1), which is an encryption of zero.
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
