// A plaintext's values in `period` columns. Column c has those at the roots psi^(+-5^k) with k = c
// mod period. In NTT form they lie in two runs, one for each sign.
#pragma once

#include <vector>

#include "kernels/ring.h"
#include "schemes/rlwe/fold/params.h"

namespace blindfetch::fold {

class Columns {
 public:
  explicit Columns(const Shape& shape);

  // Modulo kPlainModulus.
  const Ring& ring() const { return ring_; }
  size_t run_values() const { return run_values_; }

  // Calls visit(column, the run's place among the column's values, its place in the plaintext).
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
