// What the RLWE layer's steps take, for one ciphertext each.
#pragma once

#include "crypto/rlwe/params.h"
#include "schemes/api/work.h"

namespace blindfetch::rlwe {

// Counts the Work of each step, in a ring of this degree with this many primes. The RLWE schemes
// build their estimates from these.
class Steps {
 public:
  Steps(size_t degree, size_t primes) : degree_(degree), primes_(primes) {}

  // These return the work of the client's steps.
  Work starting() const;  // making a stream's Cipher
  Work making_secret() const;
  Work encrypting() const;
  Work making_key() const;  // one key-switching key
  Work decrypting() const;

  // These return the work of the server's steps.
  Work loading() const;  // a ciphertext, from its seeded form
  Work loading_key() const;
  Work importing() const;     // a plaintext, into NTT form
  Work multiplying() const;   // by a factor
  Work dividing() const;      // by a prime, which is dropped
  Work switching() const;     // to another key
  Work substituting() const;  // X -> X^k, with its key switch
  Work compacting() const;    // into the rounded form that a reply has

  // Returns the bytes of one polynomial in memory.
  uint64_t bytes() const { return degree_ * primes_ * sizeof(uint32_t); }

 private:
  Work residues(Unit unit, size_t count) const { return {unit, count * degree_}; }
  Steps wider() const { return {degree_, primes_ + 1}; }

  size_t degree_;
  size_t primes_;
};

}  // namespace blindfetch::rlwe
