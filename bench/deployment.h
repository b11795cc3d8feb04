// A scheme's servers in one process, on one engine: one server, or two parties.
#pragma once

#include <deque>

#include "server/database_registry.h"

namespace blindfetch::bench {

// Those of one of the two parties, from 0, if the scheme numbers them.
SchemeOptions party_options(const ServerScheme& scheme, SchemeOptions options, size_t party);

class Deployment {
 public:
  Deployment(Batcher& batcher, const std::string& scheme, const SchemeOptions& options);

  size_t parties() const { return scheme_.several_parties ? 2 : 1; }
  // Parties that would hold the same are one library.
  const DatabaseRegistry& registry(size_t party) const {
    return libraries_[party % libraries_.size()];
  }

  void publish(const std::shared_ptr<const Database>& database);
  // Returns once no pool is being refilled.
  void wait_for_pools() const;
  // Takes seeds from the first party and hangs up until it refills its pool, and waits for that.
  // Returns the seconds that a pair took, if there is a pool.
  std::optional<double> time_refill() const;

 private:
  ServerScheme scheme_;
  SchemeOptions options_;
  std::deque<DatabaseRegistry> libraries_;
};

}  // namespace blindfetch::bench
