// The real server and the null server under one load, measured in turns.
#pragma once

#include "bench/deployment.h"
#include "bench/served/load_process.h"
#include "bench/served/null_server.h"

namespace blindfetch::bench {

// The two sides of a comparison. The servers are in this process, and the load has recorded its
// look-ups.
struct ComparedServers {
  LoadProcess& load;
  const Batcher& batcher;        // the real server's
  const Deployment& deployment;  // the real server's
  NullServer& null_server;
};

// Warms both servers up, and then loads each for `seconds` in all, with this many streams at once.
// They alternate in three rounds, since a machine's speed drifts. Returns the figures of the rounds
// together. Throws as LoadProcess does.
Json compare_servers(const ComparedServers& servers, size_t streams, double seconds);

}  // namespace blindfetch::bench
