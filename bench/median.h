// The statistic that every benchmark reports.
#pragma once

#include <algorithm>
#include <vector>

namespace blindfetch::bench {

// Returns the median of one or more samples.
inline double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
}

}  // namespace blindfetch::bench
