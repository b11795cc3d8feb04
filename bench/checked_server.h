// A server over a generated database, and rounds of look-ups whose every answer is checked.
#pragma once

#include <random>

#include "bench/round.h"
#include "bench/scheme_bench.h"
#include "layouts/layout.h"

namespace blindfetch::bench {

// Runs a scheme on one device, with no fallback: a figure must come from the device that it names.
class CheckedServer {
 public:
  // Takes the scheme, its options, the device and the batch size from `options`.
  CheckedServer(const SchemeBench& options, const HostLimits& limits);

  // Prepares a database from bench/generated.h for serving, and returns the seconds that it took.
  double prepare(const std::shared_ptr<const Database>& database);
  // Looks up a batch of random records, and throws kVerification if one comes back wrong. With
  // `ends_with_last`, the batch includes the database's last record. No pool of precomputed shares
  // is being refilled when it starts or returns.
  Round round(bool ends_with_last = false);
  // Sets the number of look-ups in later rounds.
  void set_batch(size_t batch) { batch_ = batch; }

  Batcher batcher;
  Deployment deployment;

 private:
  size_t batch_;
  size_t threads_;
  std::unique_ptr<Layout> layout_;
  std::mt19937_64 random_{std::random_device{}()};
};

}  // namespace blindfetch::bench
