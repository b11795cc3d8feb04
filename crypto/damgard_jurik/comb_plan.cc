#include "crypto/damgard_jurik/comb_plan.h"

namespace blindfetch::damgard_jurik {

CombPlan CombPlan::choose(size_t bases, size_t exponent_bits, uint64_t results,
                          uint64_t most_entries) {
  CombPlan best{bases, exponent_bits, 1, 1};
  for (size_t segments = 1; segments <= exponent_bits; segments += 1 + (segments / 8)) {
    for (size_t group = 1; group <= 16 && group <= bases * segments; ++group) {
      const CombPlan plan{bases, exponent_bits, segments, group};
      if (plan.entries() > most_entries) break;
      if (plan.products(results) < best.products(results)) best = plan;
    }
  }
  return best;
}

double CombPlan::products(uint64_t results) const {
  constexpr double kSquaring = 0.8;
  const auto bits = static_cast<double>(segment_bits());
  // One subset in 2^group is empty.
  const double each =
      kSquaring + (static_cast<double>(tables()) * (1 - (1.0 / static_cast<double>(1U << group))));
  return (kSquaring * static_cast<double>(bases * (segments - 1)) * bits) +
         static_cast<double>(entries()) + (static_cast<double>(results) * bits * each);
}

}  // namespace blindfetch::damgard_jurik
