// The server's side of a query's levels: gates that narrow a row's groups to one window.
#pragma once

#include "host/scheduler/workload.h"
#include "kernels/buffer.h"
#include "schemes/lwe/params.h"

namespace blindfetch::lwe {

// The words of one group between levels: its mask, and then its body.
inline constexpr size_t kGroupWords = 2 * kDegree;

// Reads polynomials that travel in a RoundedFormat.
class RoundedReader {
 public:
  // `device` and the tables of `ring` must outlive it.
  RoundedReader(Device& device, const RingView& ring);

  // Writes the coefficients of `count` pairs of polynomials. Each row of `from` is a pair, and so
  // is each row of `to`, `step` words apart. Any bytes give reduced residues.
  void read_pairs(const std::array<RoundedFormat, 2>& formats, size_t count, Rows<uint32_t> to,
                  size_t step, Rows<const uint8_t> from);

 private:
  Device& device_;
  RingView ring_;
  Buffer<uint32_t> high_unit_;  // 2^25, as a factor
  Buffer<uint32_t> high_parts_;
};

// Runs some consecutive levels for a batch of queries, on one device.
class Selector {
 public:
  // Takes the first of its levels, and how many groups there are before it and after each. The
  // context's device and the tables of `ring` must outlive it.
  Selector(const DeviceContext& device_context, const RingView& ring, const Params& params,
           size_t first_level, std::vector<uint64_t> groups);

  // Returns the memory that it takes for each query of a batch.
  uint64_t work_bytes() const;

  // Adds each query's answer: the reply if its first level is the query's first, or else the window
  // as words, kGroupWords a group. `groups` has a row for each query, and so has `levels`, which is
  // the bytes of all the query's levels.
  void select(const WordCiphertexts& groups, std::span<const SharedBytes> levels, Answers& answers);

 private:
  size_t count() const { return groups_.size() - 1; }
  void load_keys(std::span<const SharedBytes> levels);
  uint32_t* run_gates(WordCiphertexts from, size_t batch);

  Device& device_;
  Transfers& transfers_;
  RingView ring_;
  size_t first_level_;
  std::vector<uint64_t> groups_;
  RoundedReader reader_;
  Buffer<uint32_t> public_;  // the two factors of each of the query's levels

  // Scratch, sized by the most queries that have ended at once.
  Buffer<uint8_t> packed_;
  Buffer<uint32_t> keys_;
  std::array<Buffer<uint32_t>, 2> outputs_;  // of alternate levels
};

// Returns the view of `batch` rows of `groups` groups that lie end to end, kGroupWords each.
WordCiphertexts groups_at(uint32_t* words, size_t batch, size_t groups);

}  // namespace blindfetch::lwe
