// The client's cryptography for `lwe`: asking for a row, and reading its reply.
#pragma once

#include <span>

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

  // Appends a query to `message`, under a fresh secret, and returns that secret. `rows` has the
  // wanted row of each bucket, and `path` the bit of each level.
  QuerySecret ask(std::span<const uint64_t> rows, uint32_t path, Bytes& message) const;

  // Takes the stream's preamble. With no levels, it must be called before `phases` or `decode`.
  void set_masks(ByteView preamble);

  // Decrypts one reply without rounding. Returns a word for each of its columns: the byte times
  // 2^24, plus noise.
  Secret<uint32_t> phases(const QuerySecret& secret, ByteView reply) const;

  // Decrypts one reply, and returns the bytes of its columns.
  Secret<uint8_t> decode(const QuerySecret& secret, ByteView reply) const;

 private:
  // Returns the product of the secret and a polynomial in NTT form, as coefficients.
  Secret<uint32_t> times_secret(const QuerySecret& secret, const uint32_t* poly) const;
  // Returns that product with a fresh error, plus `scale` times each of the small `terms`.
  Secret<uint32_t> encrypt(const QuerySecret& secret, const uint32_t* poly, uint64_t scale,
                           const Secret<int8_t>& terms) const;
  void write_keys(const QuerySecret& secret, const Secret<int8_t>& ternary, uint8_t* to) const;
  void write_selection(const QuerySecret& secret, const uint32_t* polys, uint64_t row,
                       uint8_t* to) const;
  void write_levels(const QuerySecret& secret, const Secret<int8_t>& ternary, uint32_t path,
                    uint8_t* to) const;
  // Returns the NTT form of the masks of `groups` groups.
  std::vector<uint32_t> read_masks(Rows<const uint8_t> packed, size_t groups) const;

  Params params_;
  cpu::PolyArithmetic cpu_;
  RingView ring_ = ring().view();
  std::vector<uint32_t> first_rows_;  // the public polynomials of bucket 0
  std::vector<uint32_t> keys_;
  std::vector<uint32_t> levels_;
  std::vector<uint32_t> masks_;  // from the preamble
};

}  // namespace blindfetch::lwe
