// A scheme's servers in one process, on one Batcher: one server, or two parties.
#pragma once

#include <deque>

#include "server/database_registry.h"

namespace blindfetch::bench {

// Returns the options for party 0 or 1 of two, which differ only if the scheme numbers its parties.
SchemeOptions party_options(const ServerScheme& scheme, SchemeOptions options, size_t party);

// The database registries of a scheme's servers, without any network.
class Deployment {
 public:
  // Takes a scheme's name, and throws if it is unknown. The batcher must outlive it.
  Deployment(Batcher& batcher, const std::string& scheme, const SchemeOptions& options);

  // Returns the number of servers that a client asks.
  size_t parties() const { return scheme_.several_parties ? 2 : 1; }
  // Returns a party's registry. Parties that would hold the same share one.
  const DatabaseRegistry& registry(size_t party) const {
    return registries_[party % registries_.size()];
  }

  // Prepares a database and serves it from every party, in place of any earlier one.
  void publish(const std::shared_ptr<const Database>& database);
  // Returns once no pool of precomputed shares is being refilled.
  void wait_for_pools() const;
  // Takes seeds from the first party and hangs up until it refills its pool, and waits for that.
  // Returns the seconds that one precomputed share took, or nothing if there is no pool.
  std::optional<double> time_refill() const;

 private:
  ServerScheme scheme_;
  SchemeOptions options_;
  std::deque<DatabaseRegistry> registries_;
};

}  // namespace blindfetch::bench
