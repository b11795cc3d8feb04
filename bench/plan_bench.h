// `blindfetch-bench plan`: the optimizer's times and choices against measured ones, over a grid of
// shapes and links.
#pragma once

#include "bench/scheme_bench.h"

namespace blindfetch::bench {

// Measures the grid and prints the comparison. No database is larger than the options' size. Throws
// kVerification if an answer is wrong, or the traffic is not what the optimizer predicted.
void run_plan_bench(const SchemeBench& options, bool json, std::ostream& out);

}  // namespace blindfetch::bench
