// `blindfetch-bench scheme`: one scheme over a generated database, with every answer checked.
#pragma once

#include <ostream>
#include <string>

#include "base/sizes.h"
#include "host/scheduler/batcher.h"
#include "schemes/api/offers.h"

namespace blindfetch::bench {

// The command's options, which the other benchmarks of a scheme share.
struct SchemeBench {
  std::string scheme = "lwe";
  uint64_t size = kGiB;
  uint64_t slot_size = 16 * kKiB;
  uint64_t leaves = 0;  // if not zero, a log of this many replaces the array
  uint64_t hashes = 0;  // if not zero, a list of this many does
  size_t batch = 1;
  size_t rounds = 9;
  SchemeOptions scheme_options;
  DeviceOptions device;
  HostLimits limits;
};

// Times the scheme and prints its figures. Throws kVerification if an answer is wrong.
void run_scheme_bench(const SchemeBench& options, bool json, std::ostream& out);

}  // namespace blindfetch::bench
