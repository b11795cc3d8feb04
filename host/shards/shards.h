// The other ranks of a server, as its batcher sees them. Each has one device, and they take the
// stripes by turns.
#pragma once

#include "host/shards/ranks.h"

namespace blindfetch {

// A rank that stops without dying would hold every look-up for ever.
struct Watchdog {
  std::function<void(const Error& cause)> lost;
  std::chrono::milliseconds beat = std::chrono::seconds(1);
  size_t most_missed = 15;
};

// What rank 0 and the others share: both reach each other through `Ranks`.
class Shards : public OtherRanks {
 public:
  // Returns the transport between the ranks.
  virtual Ranks& ranks() const = 0;

  RankPlace place() const final { return ranks().place(); }
  uint64_t sum(uint64_t value) final { return ranks().sum(value); }
};

}  // namespace blindfetch
