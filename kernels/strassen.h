// Strassen's algorithm over a batch of queries, for any field and device. Each level makes seven
// half-sized products do for eight.
#pragma once

#include <vector>

#include "kernels/buffer.h"

namespace blindfetch {

// Multiplies a batch of queries, each a row of factors, by a ByteMatrix. The depth is the number of
// levels of recursion, and a depth of zero is the plain product.
class StrassenProduct {
 public:
  static constexpr size_t kMaxDepth = 3;
  // With at most this many rows, no sum over a prime field overflows at any depth.
  static constexpr size_t kMaxPrimeRows = size_t{1} << 18U;

  // With a `prime` of zero the field is GF(2^8), and factors and sums are bytes. Otherwise factors
  // are words below the prime, which is below 2^30, and sums are int64 that are right modulo it.
  StrassenProduct(Device& device, uint32_t prime) : device_(device), prime_(prime) {}

  // Returns whether the field is GF(2^8).
  bool is_binary() const { return prime_ == 0; }

  // These return the sizes of one factor and of one sum.
  size_t factor_bytes() const { return prime_ == 0 ? 1 : sizeof(uint32_t); }
  size_t sum_bytes() const { return prime_ == 0 ? 1 : sizeof(int64_t); }

  // Returns the greatest depth that the sizes of the matrix and of the batch allow.
  static size_t deepest(const ByteMatrix& matrix, size_t batch);

  // Computes sums += factors * matrix, at a depth up to `deepest`. Rows must be 8-byte aligned, and
  // the columns a multiple of 64.
  void add(const ByteMatrix& matrix, size_t batch, Rows<const uint8_t> factors, Rows<uint8_t> sums,
           size_t depth);

  // Five of the first level's seven products take a sum of two quarters of the matrix. Over
  // GF(2^8), those sums can be prepared once. The next three functions need `deepest` to be over 0.

  // Returns the memory that a matrix's prepared sums take, which is about 5/4 of its own.
  size_t prepared_bytes(const ByteMatrix& matrix) const;

  // Writes the matrix's sums to that much of the device's memory.
  void prepare(const ByteMatrix& matrix, const Allocation& prepared);

  // Does what `add` does at depth 1, with the sums that `prepare` wrote.
  void add_prepared(const ByteMatrix& matrix, const Allocation& prepared, size_t batch,
                    Rows<const uint8_t> factors, Rows<uint8_t> sums);

 private:
  struct Corner {
    size_t row;
    size_t column;
    bool negative;
  };
  using Corners = std::vector<Corner>;

  // A sum of blocks of the factors, times one of the matrix, goes to some blocks of the sums.
  struct Step {
    size_t batch;
    size_t rows;
    size_t columns;
    Corners factors;
    Corners matrix;
    Corners sums;
  };

  struct Operands {
    const ByteMatrix& matrix;
    Rows<const uint8_t> factors;
    Rows<uint8_t> sums;
    const ByteMatrix* prepared = nullptr;
  };

  void add_in_parts(const Operands& operands, size_t batch, size_t depth);
  void run(const Operands& operands, const Step& step, size_t depth);
  Rows<const uint8_t> add_factors(const Operands& operands, const Step& step);
  void multiply_bytes(const Operands& operands, const Step& step);
  void multiply_words(const Operands& operands, const Step& step);

  Device& device_;
  uint32_t prime_;
  Buffer<uint64_t> factors_;
  Buffer<uint64_t> negated_;
  Buffer<uint64_t> product_;
};

}  // namespace blindfetch
