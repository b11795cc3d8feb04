// The other ranks of a server, as its batcher sees them. Each has one device, and they take the
// stripes by turns.
#pragma once

#include "host/scheduler/prepared_database.h"
#include "host/shards/ranks.h"

namespace blindfetch {

// A rank that stops without dying would hold every look-up for ever.
struct Watchdog {
  std::function<void(const Error& cause)> lost;
  std::chrono::milliseconds beat = std::chrono::seconds(1);
  size_t most_missed = 15;
};

class Shards {
 public:
  virtual ~Shards() = default;

  virtual Ranks& ranks() const = 0;

  // The steps of preparing an edition of a database. Every rank takes the same ones in the same
  // order. Rank 0 waits for the others at each, and fails if one has.
  virtual void agree(const std::string& fingerprint) = 0;
  // Once this rank's share is prepared. Rank 0 gets the others' notes.
  virtual void join(const std::shared_ptr<PreparedDatabase>& prepared) = 0;

  // Each job's query is for another rank's stripe. Only rank 0 has such.
  virtual void submit(const PreparedDatabase& prepared, const Jobs& jobs, Priority priority) = 0;
  // Of the others, as far as this rank knows.
  virtual Placement placement() const { return {}; }
};

}  // namespace blindfetch
