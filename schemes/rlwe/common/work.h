// What the RLWE layer's steps take, for one ciphertext each.
#pragma once

#include "crypto/rlwe/params.h"
#include "schemes/api/work.h"

namespace blindfetch::rlwe {

class Steps {
 public:
  Steps(size_t degree, size_t primes) : degree_(degree), primes_(primes) {}

  // The client's.
  Work starting() const;  // a stream's Cipher
  Work making_secret() const;
  Work encrypting() const;
  Work making_key() const;
  Work decrypting() const;

  // The server's.
  Work loading() const;
  Work loading_key() const;
  Work importing() const;    // a plaintext
  Work multiplying() const;  // by a factor
  Work dividing() const;
  Work switching() const;
  Work substituting() const;
  Work compacting() const;

  // Of a polynomial.
  uint64_t bytes() const { return degree_ * primes_ * sizeof(uint32_t); }

 private:
  Work residues(Unit unit, size_t count) const { return {unit, count * degree_}; }
  Steps wider() const { return {degree_, primes_ + 1}; }

  size_t degree_;
  size_t primes_;
};

}  // namespace blindfetch::rlwe
