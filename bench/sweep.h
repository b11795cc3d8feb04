// `blindfetch-bench sweep`: the time of a whole look-up over a link, against the number of records.
#pragma once

#include <vector>

#include "bench/scheme_bench.h"

namespace blindfetch::bench {

struct Sweep {
  std::vector<std::string> schemes{"cip", "seal", "hybrid"};
  uint64_t record_size = 4;
  // Of the number of records, in steps of two.
  uint32_t least_power = 10;
  uint32_t most_power = 28;
  double link_mbit = 100;
};

void run_sweep(const SchemeBench& options, const Sweep& sweep, bool json, std::ostream& out);

}  // namespace blindfetch::bench
