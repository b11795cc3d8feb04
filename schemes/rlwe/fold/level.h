// Products of BGV ciphertexts under one modulus. A phase here is BGV's over kPlainModulus, so that
// keys and moduli switch as in every RLWE scheme, and one operand of a product is first multiplied
// by kPlainModulus.
#pragma once

#include "crypto/rlwe/switching.h"

namespace blindfetch::fold {

// Ciphertexts of three parts. The phase has `squares` times the square of the secret too.
struct Products {
  // Returns a view of `count` of the products, from `first`.
  Products some_columns(size_t first, size_t count) const {
    return {pairs.some_columns(first, count), squares.some_columns(first, count)};
  }

  Polys pairs;
  Polys squares;  // a row for each client
};

// The arithmetic of one level of the folding tree. It works on grids of ciphertexts, which have two
// rows for each client and a column for each ciphertext.
class Level {
 public:
  // Makes the level whose modulus is `chain`, a prefix of kPrimes. A ciphertext enters it by
  // dropping the prime that comes next there.
  Level(Device& device, const rlwe::ModulusChain& chain, Transfers* transfers);
  Level(const Level&) = delete;
  Level& operator=(const Level&) = delete;

  // These return the evaluator and the key switcher for this level's modulus.
  rlwe::Evaluator& evaluator() { return evaluator_; }
  const rlwe::Evaluator& evaluator() const { return evaluator_; }
  rlwe::KeySwitcher& switcher() { return switcher_; }
  const rlwe::KeySwitcher& switcher() const { return switcher_; }

  // Brings ciphertexts that have one prime more into this level. It leaves garbage in `from`.
  void enter(const Polys& to, const Polys& from) { divider_.divide(to, from); }

  // Copies ciphertexts of this level.
  void copy(const Polys& to, const Polys& from);

  // Makes the ciphertexts of `from` ready for `multiply`, and returns a view of them. They are kept
  // in `room`, which has twice as many columns.
  Polys make_multipliers(const Polys& room, const Polys& from);

  // Returns the view that `make_multipliers` gives for this room.
  static Polys multipliers_in(const Polys& room);

  // Returns a view of `room` as products, each of which takes two of its columns.
  static Products products_in(const Polys& room);

  // Multiplies every column of `from` by column `which` of the multipliers. `output` says whether
  // the products replace those in `to` or are added to them.
  void multiply(const Products& to, const Polys& from, const Polys& multipliers, size_t which,
                Output output);

  // Turns products into ciphertexts of two parts, in `products.pairs`. `keys` are each client's key
  // for the square of its secret.
  void relinearize(const Products& products, const Polys& keys) {
    switcher_.add(products.pairs, products.squares, keys, Output::kAdd);
  }

 private:
  Device& device_;
  rlwe::Evaluator evaluator_;
  rlwe::KeySwitcher switcher_;
  rlwe::Divider divider_;
  Buffer<uint32_t> constants_;  // factors: 1 and kPlainModulus
};

}  // namespace blindfetch::fold
