// A server over a generated database, and rounds of look-ups whose every answer is checked.
#pragma once

#include <random>

#include "bench/round.h"
#include "bench/scheme_bench.h"
#include "layouts/layout.h"

namespace blindfetch::bench {

// On one device, with no fallback: a figure must come from the device that it names.
class CheckedServer {
 public:
  CheckedServer(const SchemeBench& options, const HostLimits& limits);

  // Returns the seconds that it took.
  double prepare(const std::shared_ptr<const Database>& database);
  // No pool is being refilled when it starts or returns.
  Round round(bool ends_with_last = false);
  void set_batch(size_t batch) { batch_ = batch; }

  Batcher batcher;
  Deployment deployment;

 private:
  size_t batch_;
  std::unique_ptr<Layout> layout_;
  std::mt19937_64 random_{std::random_device{}()};
};

}  // namespace blindfetch::bench
