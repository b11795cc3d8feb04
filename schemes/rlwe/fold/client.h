// The secrets of one `fold` stream. No branch or address here depends on the wanted element.
#pragma once

#include "crypto/rlwe/cipher.h"
#include "kernels/cpu/poly_arithmetic.h"
#include "schemes/rlwe/fold/columns.h"

namespace blindfetch::fold {

class QueryGenerator {
 public:
  explicit QueryGenerator(const Params& params);

  Bytes keys() const;
  // Appends a query.
  void ask(uint64_t element, Bytes& query) const;
  // The element's piece, from one ciphertext of the reply.
  Secret<uint16_t> read(uint64_t element, ByteView ciphertext) const;

  const rlwe::SecretKey& secret() const { return key_; }  // for measuring noise

 private:
  const Params& params_;
  Columns columns_;
  rlwe::Cipher cipher_;
  rlwe::SecretKey key_;
  uint64_t unscale_;
  cpu::PolyArithmetic cpu_;
};

}  // namespace blindfetch::fold
