// The percentiles of latency that the benchmarks of a loaded server report.
#pragma once

#include <vector>

#include "base/sizes.h"

namespace blindfetch::bench {

// Takes times in seconds, in rising order, and a `percent` from 1 to 100. Returns, in milliseconds,
// the least of them that this share of them do not exceed, or zero if there are none.
inline double percentile_ms(const std::vector<double>& sorted, size_t percent) {
  return sorted.empty() ? 0 : 1e3 * sorted[divide_up(sorted.size() * percent, 100) - 1];
}

}  // namespace blindfetch::bench
