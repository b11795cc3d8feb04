// The client's side of the RLWE layer: keys, encryption and decryption.
#pragma once

#include "crypto/rlwe/params.h"
#include "crypto/secret_random.h"
#include "kernels/cpu/poly_arithmetic.h"

namespace blindfetch::rlwe {

struct SecretKey {
  Secret<int8_t> ternary;
  // As factors in NTT form.
  Secret<uint32_t> negated;  // in the chain's ring
  Secret<uint32_t> exact;    // in a ring that holds its product with a compact mask exactly
};

class Cipher {
 public:
  explicit Cipher(const ModulusChain& chain);

  SecretKey make_key() const { return key_of(sample_ternary(chain_.degree)); }
  SecretKey key_of(const Secret<int8_t>& ternary) const;

  // Appends a seeded ciphertext, with a fresh seed. Its phase is `message`, which has the first
  // coefficients mod the modulus, plus an error.
  void encrypt(const SecretKey& key, const Secret<uint64_t>& message, Bytes& to) const;

  // The same for message / denominator.
  void encrypt(const SecretKey& key, const Secret<uint32_t>& message, uint32_t denominator,
               Bytes& to) const;

  // Appends the key for X -> X^exponent.
  void write_substitution_key(const SecretKey& key, uint32_t exponent, Bytes& to) const;
  // Appends the key for the secret's square, in the chain's first primes.
  void write_square_key(const SecretKey& key, size_t primes, Bytes& to) const;

  // The phase of a compact ciphertext, in units of 2^-32 of the modulus.
  Secret<uint32_t> phase(const SecretKey& key, ByteView compact, Precision precision) const;
  // Rounds the phase to `bits` bits a coefficient, and packs them into `plaintext`.
  void decrypt(const SecretKey& key, ByteView compact, Precision precision, uint32_t bits,
               uint8_t* plaintext) const;

 private:
  Secret<uint32_t> factor(const Ring& ring, const Secret<int8_t>& values, int32_t sign) const;
  // `phase` has the coefficients, without an error.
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
