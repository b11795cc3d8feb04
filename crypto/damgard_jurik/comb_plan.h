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

struct CombPlan {
  // The cheapest for `results` whose tables have at most `most_entries`, or the smallest.
  static CombPlan choose(size_t bases, size_t exponent_bits, uint64_t results,
                         uint64_t most_entries);

  size_t segment_bits() const { return divide_up(exponent_bits, segments); }
  size_t tables() const { return divide_up(bases * segments, group); }
  uint64_t entries() const { return uint64_t{tables()} << group; }
  // Modular products, for the tables and this many results.
  double products(uint64_t results) const;

  size_t bases;
  size_t exponent_bits;
  size_t segments;
  size_t group;
};

}  // namespace blindfetch::damgard_jurik
