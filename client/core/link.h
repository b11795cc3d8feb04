// Timing the link to a server.
#pragma once

#include "client/core/parties.h"
#include "client/core/service_calls.h"
#include "schemes/api/cost_model.h"

namespace blindfetch {

// Probes each direction whose rate the user has not given, with up to 145 KiB, and stops early on a
// slow link. A direction that cannot be timed gets the usual rate.
class LinkProbe {
 public:
  // Probes the link to one party, taking any rates that are known from `preferences`.
  LinkProbe(Parties& parties, size_t party, const Preferences& preferences)
      : parties_(parties), party_(party), known_(preferences) {}

  // Returns the link once it is known. It never fails.
  std::optional<Link> advance();

 private:
  void take(std::optional<double> seconds);

  Parties& parties_;
  size_t party_;
  Preferences known_;
  std::shared_ptr<ProbeCall> call_;
  std::optional<double> round_trip_;
  // These are for the direction being timed, which is upward until that rate is known.
  size_t next_size_ = 0;
  std::optional<double> rate_;
};

}  // namespace blindfetch
