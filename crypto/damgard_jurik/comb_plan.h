// How to raise the same bases to many sets of exponents, by Lim and Lee's comb.
//
// Each exponent is cut into `segments`, and each base is raised once to the power at which each
// starts. Those powers are taken `group` at a time, and a table holds the products of all subsets
// of a group. A result then costs a squaring for each bit of a segment, and a product for each
// `group` bits of all the exponents.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/sizes.h"

namespace blindfetch::damgard_jurik {

// The shape of a Comb's tables, and what they cost.
struct CombPlan {
  // Returns the plan that computes `results` results in the fewest products, among those with at
  // most `most_entries` entries. If none is that small, it returns the smallest plan.
  static CombPlan choose(size_t bases, size_t exponent_bits, uint64_t results,
                         uint64_t most_entries);

  // These return the bits in one segment, the number of tables, and the entries in all of them.
  size_t segment_bits() const { return divide_up(exponent_bits, segments); }
  size_t tables() const { return divide_up(bases * segments, group); }
  uint64_t entries() const { return uint64_t{tables()} << group; }

  // Returns about how many modular products it takes to fill the tables and compute `results`.
  double products(uint64_t results) const;

  size_t bases;
  size_t exponent_bits;
  size_t segments;
  size_t group;
};

}  // namespace blindfetch::damgard_jurik
