// Many pairs of sums, to which products are added in no order.
//
// One product would touch five pairs that are far apart in memory. So terms wait for a batch, which
// is applied a line at a time: one line of every factor and sum fits the second-level cache.
#pragma once

#include <vector>

#include "base/allocation.h"
#include "kernels/cpu/isa_kernels.h"
#include "kernels/ring.h"
#include "kernels/views.h"

namespace blindfetch::cpu {

// Holds pairs of polynomials in NTT form: factors, and sums that start at zero. It runs on the
// calling thread.
class ScatteredSums {
 public:
  // Makes room for `factors` pairs of factors and `sums` pairs of sums. `isa` and the ring's tables
  // must outlive this object.
  ScatteredSums(const IsaKernels& isa, const RingView& ring, size_t factors, size_t sums);

  // Sets one pair of factors from two rows of one column, which `make_factors` has completed.
  void set_factor(size_t index, const Polys& pair);

  // Queues a term, and returns the place for its polynomial, which the caller must fill in NTT form
  // before any other call.
  uint32_t* add(const ScatterTerm& term);

  // Applies the queued terms, moves the pairs of sums from `first` on to the columns of the two
  // rows of `to`, and leaves zeros in their place.
  void take(size_t first, const Polys& to);

 private:
  uint32_t* factors_at(size_t line) const;
  uint32_t* sums_at(size_t line) const;
  void apply();

  const IsaKernels& isa_;
  RingView ring_;
  size_t factor_words_;  // in one line
  size_t line_words_;    // of factors and then sums
  size_t term_words_;
  Allocation lines_;
  Allocation waiting_;
  std::vector<ScatterTerm> terms_;
};

}  // namespace blindfetch::cpu
