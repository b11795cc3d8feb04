// `blindfetch-bench batch`: many keys by a query each, beside the same keys by a batch code. Under
// `goldberg` the first is Strassen's batching, and the second is its paper's baseline.
#pragma once

#include <vector>

#include "bench/scheme_bench.h"

namespace blindfetch::bench {

// The command's own options.
struct BatchBench {
  std::vector<std::string> schemes{"lwe", "goldberg"};
  size_t keys = 256;
  uint64_t record_size = 256;
  size_t rounds = 3;
};

// Times each scheme both ways, and prints a row for each. Takes the size and the device from
// `options`. Throws kVerification if an answer is wrong, and kInput if a scheme has no batches.
void run_batch_bench(const SchemeBench& options, const BatchBench& batch, bool json,
                     std::ostream& out);

}  // namespace blindfetch::bench
