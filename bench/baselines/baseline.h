// One product at a PIR server's shape, by our kernel and by another library's, on one thread.
#pragma once

#include <functional>
#include <random>

#include "kernels/buffer.h"

namespace blindfetch::bench {

// One comparison with another library. Both sides have the matrix in their own best form
// beforehand, and only work on the queries is timed.
class Baseline {
 public:
  // One of the library's routines for the product.
  struct Way {
    std::string name;
    std::function<void()> run;
  };

  virtual ~Baseline() = default;

  // Makes that many new random queries.
  virtual void ask(size_t batch) = 0;
  // Multiplies the queries by the matrix with our kernel.
  virtual void run_ours() = 0;
  // Returns the library's routines. The fastest is the one that counts.
  virtual std::vector<Way> their_ways() = 0;
  // Returns whether the last results of both sides are right.
  virtual bool agree() = 0;
};

// The size of a baseline's matrix is a multiple of this many bytes.
inline constexpr size_t kBaselineUnit = size_t{1} << 20U;
// Each returns the comparison with one library, over a random matrix of `size` bytes. In order,
// they are for the field, XOR, ring and word products.
std::unique_ptr<Baseline> against_isal(Device& cpu, size_t size);
std::unique_ptr<Baseline> against_m4ri(Device& cpu, size_t size);
std::unique_ptr<Baseline> against_ntl(Device& cpu, size_t size);
std::unique_ptr<Baseline> against_onednn(Device& cpu, size_t size);

// Returns random bytes. `size` must be a multiple of 8.
inline Bytes noise(size_t size) {
  std::mt19937_64 random(std::random_device{}());
  Bytes bytes(size);
  for (size_t at = 0; at < size; at += 8) store_le<uint64_t>(&bytes[at], random());
  return bytes;
}

}  // namespace blindfetch::bench
