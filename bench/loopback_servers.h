// A deployment's servers on loopback, for the benchmarks that go over gRPC.
#pragma once

#include <deque>

#include "bench/deployment.h"
#include "server/network_server.h"

namespace blindfetch::bench {

// Serves each party on a free port, until it is destroyed.
class LoopbackServers {
 public:
  LoopbackServers(const Deployment& deployment, const ServiceOptions& options) {
    for (size_t party = 0; party < deployment.parties(); ++party) {
      servers_.emplace_back(Address{"127.0.0.1", 0}, deployment.registry(party), options)
          .start_serving();
      addresses_.push_back(servers_.back().address().to_string());
    }
  }

  // Returns each party's HOST:PORT.
  const std::vector<std::string>& addresses() const { return addresses_; }

 private:
  std::deque<NetworkServer> servers_;
  std::vector<std::string> addresses_;
};

}  // namespace blindfetch::bench
