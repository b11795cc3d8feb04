// What the two roles of a rank, Leader and Follower, have in common.
#pragma once

#include "host/shards/ranks.h"

namespace blindfetch {

// Settings for detecting a rank that hangs, which would otherwise hold up every look-up for ever.
// Ranks send a heartbeat every `beat`. `lost` is called if a rank misses more than `most_missed` in
// a row, or sends a damaged message.
struct Watchdog {
  std::function<void(const Error& cause)> lost;
  std::chrono::milliseconds beat = std::chrono::seconds(1);
  size_t most_missed = 15;
};

// The base of Leader and Follower, which reach the other ranks through a `Ranks`.
class Shards : public OtherRanks {
 public:
  // Returns the transport between the ranks.
  virtual Ranks& ranks() const = 0;

  RankPlace place() const final { return ranks().place(); }
  uint64_t sum(uint64_t value) final { return ranks().sum(value); }
};

}  // namespace blindfetch
