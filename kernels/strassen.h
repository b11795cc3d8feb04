// Strassen's algorithm over a batch of queries, for any field and device. Each level makes seven
// half-sized products do for eight.
#pragma once

#include <array>
#include <map>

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

  // These return the sizes of one factor and of one sum.
  size_t factor_bytes() const { return prime_ == 0 ? 1 : sizeof(uint32_t); }
  size_t sum_bytes() const { return prime_ == 0 ? 1 : sizeof(int64_t); }

  // Returns the greatest depth that the sizes of the matrix and of the batch allow.
  static size_t deepest(const ByteMatrix& matrix, size_t batch);

  // Computes sums += factors * matrix, at a depth up to `deepest`. Rows must be 8-byte aligned, and
  // the columns a multiple of 64.
  void add(const ByteMatrix& matrix, size_t batch, Rows<const uint8_t> factors, Rows<uint8_t> sums,
           size_t depth);

  // Computes sums += factors * matrix, at the depth that has been fastest for this shape and
  // batches of about this size. The first calls time each depth in turn, and wait for the device.
  void add(const ByteMatrix& matrix, size_t batch, Rows<const uint8_t> factors, Rows<uint8_t> sums);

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
  };

  struct Trials {
    size_t count = 0;
    size_t depths = kMaxDepth + 1;  // that are still worth trying
    std::array<double, kMaxDepth + 1> least_seconds{};
  };

  void run(const Operands& operands, const Step& step, size_t depth);
  Rows<const uint8_t> add_factors(const Operands& operands, const Step& step);
  void multiply_bytes(const Operands& operands, const Step& step);
  void multiply_words(const Operands& operands, const Step& step);

  Device& device_;
  uint32_t prime_;
  Buffer<uint64_t> factors_;
  Buffer<uint64_t> negated_;
  Buffer<uint64_t> product_;
  std::map<std::array<size_t, 3>, Trials> trials_;
};

}  // namespace blindfetch
