// One batch of independent clients against a server in the same process, with each side timed by
// itself.
#pragma once

#include <vector>

#include "bench/deployment.h"
#include "schemes/api/scheme_client.h"

namespace blindfetch::bench {

// The measurements and the results of one batch.
struct Round {
  double server_seconds = 0;  // for the whole batch, from serialized queries to serialized replies
  double scan_seconds = 0;    // of that, in scans
  double ask_seconds = 0;     // of one client's time, until it awaits the first reply
  double client_seconds = 0;  // of processor time, for one client: the median over them
  Traffic traffic;            // of one client
  uint64_t key_bytes = 0;     // of that traffic
  std::vector<Bytes> slots;   // what each look-up decoded
};

// Runs a client for each of `first_slots`, each on its own stream; or if the database is offered
// for batches, one client that asks for them all in a batch. Where the scheme has several parties,
// they answer one after another, and the time is their mean. The server takes the queries in on
// `threads` threads, as its event loops would.
Round run_round(const Deployment& deployment, Batcher& batcher, const v1::Database& database,
                std::span<const uint64_t> first_slots, size_t threads = 1);

}  // namespace blindfetch::bench
