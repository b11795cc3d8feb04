// One product at a PIR server's shape, by our kernel and by another library's, on one thread.
#pragma once

#include <functional>
#include <random>

#include "kernels/buffer.h"

namespace blindfetch::bench {

// Both sides have the matrix in their own best form beforehand. Work on the queries is timed.
class Baseline {
 public:
  struct Way {
    std::string name;
    std::function<void()> run;
  };

  virtual ~Baseline() = default;

  // Makes new queries.
  virtual void ask(size_t batch) = 0;
  virtual void run_ours() = 0;
  // The library's fastest is the one that counts.
  virtual std::vector<Way> their_ways() = 0;
  // Whether the last results of both sides are right.
  virtual bool agree() = 0;
};

// Each has a matrix of `size` bytes, a multiple of this.
inline constexpr size_t kBaselineUnit = size_t{1} << 20U;
std::unique_ptr<Baseline> against_isal(Device& cpu, size_t size);
std::unique_ptr<Baseline> against_m4ri(Device& cpu, size_t size);
std::unique_ptr<Baseline> against_ntl(Device& cpu, size_t size);
std::unique_ptr<Baseline> against_onednn(Device& cpu, size_t size);

// `size` is a multiple of 8.
inline Bytes noise(size_t size) {
  std::mt19937_64 random(std::random_device{}());
  Bytes bytes(size);
  for (size_t at = 0; at < size; at += 8) store_le<uint64_t>(&bytes[at], random());
  return bytes;
}

}  // namespace blindfetch::bench
