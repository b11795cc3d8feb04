// Products of BGV ciphertexts under one modulus. A phase here is BGV's over kPlainModulus, so that
// keys and moduli switch as in every RLWE scheme, and one operand of a product is first multiplied
// by kPlainModulus.
#pragma once

#include "crypto/rlwe/switching.h"

namespace blindfetch::fold {

// Ciphertexts of three parts. The phase has `squares` times the square of the secret too.
struct Products {
  Products some_columns(size_t first, size_t count) const {
    return {pairs.some_columns(first, count), squares.some_columns(first, count)};
  }

  Polys pairs;
  Polys squares;  // a row for each client
};

class Level {
 public:
  // A ciphertext enters a level by the loss of the prime that follows its chain's.
  Level(Device& device, const rlwe::ModulusChain& chain);
  Level(const Level&) = delete;
  Level& operator=(const Level&) = delete;

  rlwe::Evaluator& evaluator() { return evaluator_; }
  const rlwe::Evaluator& evaluator() const { return evaluator_; }
  rlwe::KeySwitcher& switcher() { return switcher_; }
  const rlwe::KeySwitcher& switcher() const { return switcher_; }

  // It leaves garbage in `from`.
  void enter(const Polys& to, const Polys& from) { divider_.divide(to, from); }
  void copy(const Polys& to, const Polys& from);

  // Makes ciphertexts ready for `multiply`, in a grid of twice as many columns, and returns theirs.
  Polys make_multipliers(const Polys& room, const Polys& from);
  static Polys multipliers_in(const Polys& room);
  // Products in a grid of twice as many columns.
  static Products products_in(const Polys& room);

  // Every column of `from` times one of the multipliers.
  void multiply(const Products& to, const Polys& from, const Polys& multipliers, size_t which,
                Output output);
  // Leaves ciphertexts of two parts in `pairs`.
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
