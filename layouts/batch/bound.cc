#include "layouts/batch/bound.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "proto/manifest.h"

namespace blindfetch::batch {
namespace {

double log2_of(uint64_t value) { return std::log2(static_cast<double>(value)); }

}  // namespace

double log2_failure_bound(uint64_t keys, uint64_t buckets) {
  if (keys > buckets) return 0;
  const uint64_t third = buckets / 3;
  std::vector<double> log2_factorial(std::max(keys, third) + 1);
  for (uint64_t n = 2; n < log2_factorial.size(); ++n) {
    log2_factorial[n] = log2_factorial[n - 1] + log2_of(n);
  }
  const auto log2_choose = [&](uint64_t n, uint64_t k) {
    return log2_factorial[n] - log2_factorial[k] - log2_factorial[n - k];
  };
  // By Hall's theorem, a failure needs some slots that lie in one bucket fewer than their number.
  // They have at least one bucket in each third, and so are at least four.
  double sum = 0;
  for (uint64_t slots = 4; slots <= keys; ++slots) {
    // Of the ways to split those buckets among the thirds, the most even has the largest term.
    double term = log2_choose(keys, slots) + log2_choose(slots - 2, 2);
    for (uint64_t part = 0; part < 3; ++part) {
      const uint64_t used = (slots - 1 + part) / 3;
      term += log2_choose(third, used) +
              (static_cast<double>(slots) * (log2_of(used) - log2_of(third)));
    }
    if (term >= 0) return 0;
    sum += std::exp2(term);
  }
  return std::min(0.0, std::log2(sum));
}

uint64_t buckets_for(uint64_t keys) {
  constexpr double kMargin = 0.01;  // in bits; rounding errors are below a millionth of one
  uint64_t too_few = 0;
  uint64_t enough = kMaxBuckets / 3;
  while (too_few + 1 < enough) {
    const uint64_t third = (too_few + enough) / 2;
    (log2_failure_bound(keys, 3 * third) < kLog2FailureLimit - kMargin ? enough : too_few) = third;
  }
  return 3 * enough;
}

}  // namespace blindfetch::batch
