// `blindfetch-bench served`: the rate and the latency of a server under real queries that another
// process replays over gRPC, beside those of a server that computes nothing.
#pragma once

#include "bench/scheme_bench.h"

namespace blindfetch::bench {

// The command's options, beside those that it shares with the other benchmarks of a scheme.
struct ServedBench {
  std::vector<size_t> streams{64};  // look-ups in flight; each number is measured in turn
  double seconds = 9;               // for each server, at each number of streams
  uint64_t record_size = 256;
  uint64_t slot_size = 0;  // zero for the layout's choice
  std::string chart;       // the path of an SVG file, or empty for none
};

// Serves a generated array, measures both servers, and prints the figures. It forks, so the process
// must have no other thread, and must not have used gRPC or CUDA. Throws kVerification if a reply
// is wrong, and the cause if a look-up fails. The device may also be of kSimulatedKind, and then
// only the sizes of replies and the statuses of streams are checked.
void run_served_bench(const SchemeBench& options, const ServedBench& served, bool json,
                      std::ostream& out);

}  // namespace blindfetch::bench
