// Switching ciphertexts on a device to a smaller modulus, or back to their own secret. Grids are as
// rlwe_evaluator.h has them.
#pragma once

#include "crypto/rlwe/evaluator.h"

namespace blindfetch::rlwe {

// Divides by a prime, with rounding: from a ring that ends in that prime, to the ring without it.
class Divider {
 public:
  // `below` outlives it.
  Divider(Device& device, const Evaluator& below, uint32_t prime);

  // It leaves garbage in `from`.
  void divide(const Polys& to, const Polys& from, Output masks = Output::kAssign,
              Output bodies = Output::kAssign);

 private:
  Device& device_;
  const Evaluator& below_;
  uint32_t prime_;
  DeviceRing own_ring_;
  Buffer<uint32_t> divisors_;  // factors: 1 / prime, and its negative
  Buffer<uint32_t> lifted_;
};

// A key is a grid of factors, with a column for each of the chain's primes.
class KeySwitcher {
 public:
  // `evaluator` outlives it.
  KeySwitcher(Device& device, const Evaluator& evaluator);

  // The working memory of `add`, for each ciphertext.
  static size_t scratch_bytes(const ModulusChain& chain);

  // The words of one client's rows, and a grid of this many keys side by side.
  size_t key_words() const { return 2 * primes() * factor_words(); }
  Polys reserve_keys(Buffer<uint32_t>& buffer, size_t clients, size_t keys) const;
  // The same for one key a client, in rows that start where those of `rows` do.
  Polys keys_at(const Polys& rows) const;

  // Fills one client's rows from seeded keys.
  void load(const Polys& to, ByteView seeded);
  // Fills `to` from the same keys in a longer chain.
  void shorten(const Polys& to, const Polys& from);

  // Adds ciphertexts whose phase is `parts` times the keys' other secret. `parts` has a row for
  // each client, and is left as garbage, unless it is the masks of `to` and those are assigned.
  void add(const Polys& to, const Polys& parts, const Polys& keys, Output masks);

 private:
  size_t primes() const { return evaluator_.chain().primes.size(); }
  size_t factor_words() const { return 2 * wide_.ring().poly_words(); }

  Device& device_;
  const Evaluator& evaluator_;
  Evaluator wide_;  // with the special prime
  Divider divider_;
  Buffer<uint32_t> digits_;
  Buffer<uint32_t> sums_;
};

// Applies X -> X^k to ciphertexts and switches them back to their own secret.
class Substituter {
 public:
  // Every client has a key for each of `exponents`. A call takes at most `most_columns` columns.
  Substituter(Device& device, const Evaluator& evaluator, const std::vector<uint32_t>& exponents,
              size_t most_columns);

  size_t key_words() const { return count_ * switcher_.key_words(); }

  // Each client's keys, end to end. They replace those of the last batch.
  void load_keys(std::span<const ByteView> clients);

  // `which` counts the exponents.
  void apply(size_t which, const Polys& to, const Polys& from);

 private:
  Device& device_;
  RingView ring_;
  KeySwitcher switcher_;
  size_t count_;
  size_t most_columns_;
  Buffer<uint32_t> exponents_;  // each one `most_columns` times
  Buffer<uint32_t> key_memory_;
  Polys keys_{};
};

}  // namespace blindfetch::rlwe
