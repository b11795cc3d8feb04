#include "schemes/rlwe/fold/columns.h"

namespace blindfetch::fold {

// The high bits of a position are the low bits of its exponent, which fix the sign and k mod
// period.
Columns::Columns(const Shape& shape)
    : ring_(shape.degree, std::array{kPlainModulus}), run_values_(shape.degree / 2 / shape.period) {
  const uint32_t order = 2 * shape.degree;
  for (uint32_t power = 1; starts_.size() < size_t{2} * shape.period;
       power = power * kRotation % order) {
    for (const uint32_t exponent : {power, order - power}) {
      starts_.push_back(ring_.position_of(exponent) / run_values_ * run_values_);
    }
  }
}

}  // namespace blindfetch::fold
