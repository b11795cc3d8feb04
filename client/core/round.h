// Doing one thing with every party side by side, without waiting for ever for the slowest.
#pragma once

#include "client/core/parties.h"

namespace blindfetch {

// One piece of work that every party does, such as describing a database or answering a batch.
class Round {
 public:
  // Advances one party's work. Returns true once that is done, or throws an Error.
  using PartyStep = std::function<bool(size_t party)>;
  // Returns whether the parties that are done could do without the others.
  using Enough = std::function<bool(const Parties::Indices& done)>;

  // The round is for the parties that are present now.
  explicit Round(Parties& parties)
      : parties_(parties), start_(parties.clock().now()), running_(parties.present()) {}

  // Calls `step` for each party that is not done, and leaves out any for which it throws. Once the
  // parties that are done are `enough`, the rest have Parties::wait, or as long again if that is
  // more, and are then left out too. Returns true when the round is over.
  bool advance(const PartyStep& step, const Enough& enough);

 private:
  Parties& parties_;
  TimePoint start_;
  Parties::Indices running_;
  Parties::Indices done_;
  std::optional<TimePoint> deadline_;
  TimePoint::duration grace_{};
};

}  // namespace blindfetch
