// Switching ciphertexts on a device to a smaller modulus, or back to their own secret. evaluator.h
// defines grids of ciphertexts, and params.h defines switching keys.
#pragma once

#include "crypto/rlwe/evaluator.h"

namespace blindfetch::rlwe {

// Divides ciphertexts by a prime, with rounding. That takes them from a ring whose last prime it is
// to the ring without it.
class Divider {
 public:
  // Takes the evaluator of the ring without `prime`. It and the device must outlive the divider.
  Divider(Device& device, const Evaluator& below, uint32_t prime);

  // Divides the grid `from` into `to`, both in NTT form, and leaves garbage in `from`. `masks` and
  // `bodies` say whether each half of `to` is assigned or added to.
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

// Applies switching keys. On the device a key is a grid of factors, with two rows and a column for
// each of the chain's primes.
class KeySwitcher {
 public:
  // Takes an evaluator whose chain has a special prime. It and the device must outlive the
  // switcher.
  KeySwitcher(Device& device, const Evaluator& evaluator);

  // Returns the working memory that `add` needs for each ciphertext.
  static size_t scratch_bytes(const ModulusChain& chain);

  // Returns the words that one key takes on the device.
  size_t key_words() const { return 2 * primes() * factor_words(); }

  // Returns a grid in `buffer`, which grows to hold it, with `keys` keys side by side for each
  // client.
  Polys reserve_keys(Buffer<uint32_t>& buffer, size_t clients, size_t keys) const;

  // Returns a grid of one key for each client, whose rows start where those of `rows` do.
  Polys keys_at(const Polys& rows) const;

  // Fills one client's rows from switching keys as they travel, end to end.
  void load(const Polys& to, ByteView seeded);

  // Fills `to`, one key for each client, from the same keys in a longer chain.
  void shorten(const Polys& to, const Polys& from);

  // Adds to `to` ciphertexts whose phase is `parts` times the secret that the keys switch from;
  // `masks` may have the masks assigned instead. `parts` has a row for each client, and is left as
  // garbage, unless it is the masks of `to` and those are assigned.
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
  // Prepares for the substitutions with these `exponents`, on grids of at most `most_columns`
  // columns. The device and the evaluator must outlive the substituter.
  Substituter(Device& device, const Evaluator& evaluator, const std::vector<uint32_t>& exponents,
              size_t most_columns);

  // Returns the words that one client's keys take on the device.
  size_t key_words() const { return count_ * switcher_.key_words(); }

  // Replaces the keys with those of a new batch. Each view has one client's switching keys, end to
  // end in the order of the exponents.
  void load_keys(std::span<const ByteView> clients);

  // Writes to `to` the ciphertexts of `from` under the substitution whose exponent has the index
  // `which`. The grids have the clients of the last `load_keys`, in that order.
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
