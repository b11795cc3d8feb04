// `blindfetch-bench filter`: the stream filter over a generated capture, with its matches checked.
#pragma once

#include <cstdint>
#include <ostream>

namespace blindfetch::bench {

// The command's options.
struct FilterBench {
  uint64_t size = 0;  // of the capture's packets, in bytes
  uint32_t buckets = 256;
  size_t rounds = 5;
};

// Times the filter and prints its figures. Throws kVerification if the matches are wrong.
void run_filter_bench(const FilterBench& options, bool json, std::ostream& out);

}  // namespace blindfetch::bench
