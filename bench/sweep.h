// `blindfetch-bench sweep`: the time of a whole look-up over a link, against the number of records.
#pragma once

#include <vector>

#include "bench/scheme_bench.h"

namespace blindfetch::bench {

// The command's options.
struct Sweep {
  std::vector<std::string> schemes{"cip", "seal", "hybrid"};
  uint64_t record_size = 4;
  // The number of records is 2 to a power, which goes over this range in steps of two.
  uint32_t least_power = 10;
  uint32_t most_power = 28;
  double link_mbit = 100;
};

// Times each scheme at each number of records, and prints the points. Throws kInput for a bad
// range, and kVerification if an answer is wrong.
void run_sweep(const SchemeBench& options, const Sweep& sweep, bool json, std::ostream& out);

}  // namespace blindfetch::bench
