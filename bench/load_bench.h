// `blindfetch-bench load`: many gRPC clients against one server on loopback, with every answer
// checked.
#pragma once

#include "bench/scheme_bench.h"

namespace blindfetch::bench {

struct Load {
  size_t clients = 64;
  size_t bad_clients = 0;  // beside those: they hang up, or send what is malformed
  double seconds = 10;
  size_t lookups = 0;  // if not zero, the run lasts for this many instead
  // Of the database, spread over the run, which lasts until they are done.
  size_t replacements = 0;
};

// Fails, after printing, if any look-up failed or was wrong.
void run_load_bench(const SchemeBench& served, const Load& load, bool json, std::ostream& out);

}  // namespace blindfetch::bench
