// `blindfetch-bench scheme`: one scheme over a generated database, with every answer checked.
#pragma once

#include <ostream>
#include <string>

#include "base/sizes.h"
#include "host/scheduler/batcher.h"
#include "schemes/api/offers.h"

namespace blindfetch::bench {

struct SchemeBench {
  std::string scheme = "lwe";
  uint64_t size = kGiB;
  uint64_t slot_size = 16 * kKiB;
  uint64_t leaves = 0;  // of a log, in place of an array of those sizes
  uint64_t hashes = 0;  // of a list, likewise
  size_t batch = 1;
  size_t rounds = 9;
  SchemeOptions scheme_options;
  DeviceOptions device;
  HostLimits limits;
};

void run_scheme_bench(const SchemeBench& options, bool json, std::ostream& out);

}  // namespace blindfetch::bench
