// `blindfetch-bench filter`: the stream filter over a generated capture, with its matches checked.
#pragma once

#include <cstdint>
#include <ostream>

namespace blindfetch::bench {

struct FilterBench {
  uint64_t size = 0;  // of the capture
  uint32_t buckets = 256;
  size_t rounds = 5;
};

void run_filter_bench(const FilterBench& options, bool json, std::ostream& out);

}  // namespace blindfetch::bench
