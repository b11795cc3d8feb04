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

class ScatteredSums {
 public:
  // The counts are of pairs. The ring's tables must outlive this.
  ScatteredSums(const IsaKernels& isa, const RingView& ring, size_t factors, size_t sums);

  // From two rows that `make_factors` has completed.
  void set_factor(size_t index, const Polys& pair);

  // Returns the place for the term's polynomial, to be filled in NTT form before any other call.
  uint32_t* add(const ScatterTerm& term);

  // Moves pairs from `first` on to the columns of two rows, and leaves zeros.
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
