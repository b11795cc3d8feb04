// The client's cryptography for `lwe`: asking for one row, and reading its reply.
#pragma once

#include "crypto/secret_random.h"
#include "kernels/cpu/poly_arithmetic.h"
#include "schemes/lwe/params.h"

namespace blindfetch::lwe {

// What decodes the reply to one query. No two queries share one.
struct QuerySecret {
  Secret<uint32_t> factor;  // the secret polynomial in NTT form, then its quotients
};

// Makes the queries of one stream, and decrypts their replies.
class QueryGenerator {
 public:
  explicit QueryGenerator(const Params& params);

  // Appends a query for `row` to `message`, under a fresh secret, and returns that secret.
  QuerySecret ask(uint64_t row, Bytes& message) const;

  // Takes the stream's preamble. It must be called before `phases` or `decode`.
  void set_mask(ByteView preamble);

  // Decrypts one reply without rounding. Returns a word for each column: its byte times 2^24, plus
  // noise.
  Secret<uint32_t> phases(const QuerySecret& secret, ByteView reply) const;

  // Decrypts one reply, and returns the bytes of the row.
  Secret<uint8_t> decode(const QuerySecret& secret, ByteView reply) const;

 private:
  // The product of the secret and each of `count` polynomials in NTT form, as coefficients.
  Secret<uint32_t> times_secret(const QuerySecret& secret, const uint32_t* polys,
                                size_t count) const;
  void write_keys(const QuerySecret& secret, const Secret<int8_t>& ternary, uint8_t* to) const;
  void write_selection(const QuerySecret& secret, uint64_t row, uint8_t* to) const;

  Params params_;
  cpu::PolyArithmetic cpu_;
  RingView ring_ = ring().view();
  std::vector<uint32_t> public_;
  std::vector<uint32_t> mask_;
};

}  // namespace blindfetch::lwe
