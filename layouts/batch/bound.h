// How many buckets a batch code needs. docs/how-it-works/batches.md derives the bound.
#pragma once

#include <cstdint>

namespace blindfetch::batch {

// A reader refuses a code whose bound is not below this.
inline constexpr double kLog2FailureLimit = -40;

// Returns the logarithm of a bound on the probability that `keys` distinct slots have no matching,
// over the choice of the three permutations. It is at most 0, and is minus infinity for up to three
// keys, which always have one. `buckets` is a multiple of 3. It takes time linear in both.
double log2_failure_bound(uint64_t keys, uint64_t buckets);

// Returns the fewest buckets whose bound is below the limit, with a margin that a reader's rounding
// cannot cross. `keys` is at most kMaxBatchKeys.
uint64_t buckets_for(uint64_t keys);

}  // namespace blindfetch::batch
