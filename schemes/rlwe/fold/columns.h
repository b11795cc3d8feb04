// A plaintext's values in `period` columns. Column c has those at the roots psi^(+-5^k) with k = c
// mod period. In NTT form they lie in two runs, one for each sign.
#pragma once

#include <vector>

#include "kernels/ring.h"
#include "schemes/rlwe/fold/params.h"

namespace blindfetch::fold {

// Says where each column's values lie in a plaintext. A column holds a piece of one element.
class Columns {
 public:
  explicit Columns(const Shape& shape);

  // Returns the ring of plaintexts, modulo kPlainModulus.
  const Ring& ring() const { return ring_; }

  // Returns the number of values in a run, which is half a column.
  size_t run_values() const { return run_values_; }

  // Calls `visit(column, place, start)` for each run, where `place` is its offset among the
  // column's values and `start` is its offset in the plaintext.
  template <class Visit>
  void for_each_run(Visit visit) const {
    for (size_t i = 0; i < starts_.size(); ++i) visit(i / 2, i % 2 * run_values_, starts_[i]);
  }

 private:
  Ring ring_;
  size_t run_values_;
  std::vector<size_t> starts_;
};

}  // namespace blindfetch::fold
