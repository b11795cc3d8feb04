// The secrets of one `fold` stream. No branch or address here depends on the wanted element.
#pragma once

#include "crypto/rlwe/cipher.h"
#include "kernels/cpu/poly_arithmetic.h"
#include "schemes/rlwe/fold/columns.h"

namespace blindfetch::fold {

// Makes the keys and queries of one stream under one secret, and decrypts their replies.
class QueryGenerator {
 public:
  // Draws a fresh secret. `params` must outlive the generator.
  explicit QueryGenerator(const Params& params);

  // Returns the evaluation keys that the shape needs: one for rotations, and then one for products.
  Bytes keys() const;

  // Appends to `query` the one ciphertext that asks for `element`.
  void ask(uint64_t element, Bytes& query) const;

  // Decrypts one ciphertext of a reply, and returns the piece of `element` that it holds.
  Secret<uint16_t> read(uint64_t element, ByteView ciphertext) const;

  // Returns the secret, for measuring noise.
  const rlwe::SecretKey& secret() const { return key_; }

 private:
  const Params& params_;
  Columns columns_;
  rlwe::Cipher cipher_;
  rlwe::SecretKey key_;
  uint64_t unscale_;
  cpu::PolyArithmetic cpu_;
};

}  // namespace blindfetch::fold
