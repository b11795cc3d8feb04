// The client's side of the RLWE layer: keys, encryption and decryption.
#pragma once

#include "crypto/rlwe/params.h"
#include "crypto/secret_random.h"
#include "kernels/cpu/poly_arithmetic.h"

namespace blindfetch::rlwe {

// A secret polynomial s, in the forms that Cipher uses.
struct SecretKey {
  Secret<int8_t> ternary;  // the coefficients, each -1, 0 or 1
  // The next two are factors (see Device::make_factors) in NTT form.
  Secret<uint32_t> negated;  // -s, in the chain's ring
  Secret<uint32_t> exact;    // s, in a ring that holds its product with a compact mask exactly
};

// Secret-key encryption over one modulus chain, on the calling thread. params.h defines the phase,
// seeded and compact ciphertexts, and switching keys.
class Cipher {
 public:
  // Builds the tables of the chain's rings. Throws a kInput Error if Ring refuses the chain.
  explicit Cipher(const ModulusChain& chain);

  // Returns a fresh, random key.
  SecretKey make_key() const { return key_of(sample_ternary(chain_.degree)); }

  // Returns the key with these coefficients, one for each power below the degree.
  SecretKey key_of(const Secret<int8_t>& ternary) const;

  // Appends a seeded ciphertext to `to`, with a fresh seed. Its phase is `message` plus an error.
  // The message gives the first coefficients, mod the modulus, and the rest are zero.
  void encrypt(const SecretKey& key, const Secret<uint64_t>& message, Bytes& to) const;

  // Appends a seeded ciphertext whose phase is message / denominator, mod the modulus, plus an
  // error. This message must have every coefficient.
  void encrypt(const SecretKey& key, const Secret<uint32_t>& message, uint32_t denominator,
               Bytes& to) const;

  // Appends the switching key from s(X^exponent) to s, which the substitution X -> X^exponent
  // needs.
  void write_substitution_key(const SecretKey& key, uint32_t exponent, Bytes& to) const;

  // Appends the switching key from s^2 to s, for the chain shortened to `primes` primes.
  void write_square_key(const SecretKey& key, size_t primes, Bytes& to) const;

  // Returns the coefficients of a compact ciphertext's phase, in units of 2^-32 of the modulus.
  // `compact` must have `precision.bytes(degree)` bytes.
  Secret<uint32_t> phase(const SecretKey& key, ByteView compact, Precision precision) const;

  // Rounds each coefficient of a compact ciphertext's phase to its top `bits` bits, and packs those
  // into the degree * bits / 8 bytes at `plaintext`.
  void decrypt(const SecretKey& key, ByteView compact, Precision precision, uint32_t bits,
               uint8_t* plaintext) const;

 private:
  Secret<uint32_t> factor(const Ring& ring, const Secret<int8_t>& values, int32_t sign) const;

  // Adds an error to the coefficients in `phase`, and appends their seeded ciphertext.
  void seal(const Ring& ring, const Secret<uint32_t>& negated, Secret<uint32_t> phase,
            Bytes& to) const;
  // `other` has the coefficients of the secret to switch from.
  void write_key(const SecretKey& key, const Ring& key_ring, const Secret<int32_t>& other,
                 Bytes& to) const;

  ModulusChain chain_;
  Ring ring_;
  Ring key_ring_;
  Ring exact_;
  cpu::PolyArithmetic cpu_;
};

}  // namespace blindfetch::rlwe
