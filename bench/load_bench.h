// `blindfetch-bench load`: many gRPC clients against one server on loopback, with every answer
// checked.
#pragma once

#include "bench/scheme_bench.h"

namespace blindfetch::bench {

// The clients of a run, and how long it lasts.
struct Load {
  size_t clients = 64;
  size_t bad_clients = 0;  // beside those: they hang up, or send what is malformed
  double seconds = 10;
  size_t lookups = 0;  // if not zero, the run lasts for this many instead
  // How often the database is replaced. These are spread over the run, which waits for them all.
  size_t replacements = 0;
};

// Serves a generated database under the load, and prints the figures. It then throws if any look-up
// failed or was wrong.
void run_load_bench(const SchemeBench& served, const Load& load, bool json, std::ostream& out);

}  // namespace blindfetch::bench
