// What the batcher needs from the other processes of a server that is spread over several.
#pragma once

#include "host/scheduler/prepared_database.h"

namespace blindfetch {

// A process's position among the ranks of one server.
struct RankPlace {
  size_t rank = 0;
  size_t count = 1;
  // These two count only the ranks on this machine.
  size_t local_rank = 0;
  size_t local_count = 1;
};

// The other ranks of a server. Each has one device, and stripe i belongs to rank i mod `count`.
// host/shards implements this over MPI.
class OtherRanks {
 public:
  virtual ~OtherRanks() = default;

  // Returns this process's own position.
  virtual RankPlace place() const = 0;

  // Returns the sum of the values that all ranks give. Every rank calls it alike, as it starts.
  virtual uint64_t sum(uint64_t value) = 0;

  // `agree` and `join` are the steps of preparing a database. Every rank takes the same steps in
  // the same order. Rank 0 waits for the others at each, and throws if one of them has failed.

  // Checks that every rank is about to prepare the same thing, which `fingerprint` identifies.
  virtual void agree(const std::string& fingerprint) = 0;

  // Reports that this rank has prepared its stripes. On rank 0, fills in the others' metadata.
  virtual void join(const std::shared_ptr<PreparedDatabase>& prepared) = 0;

  // Sends queries to the ranks that hold their stripes. Only rank 0 calls it.
  virtual void submit(const PreparedDatabase& prepared, const Jobs& jobs, const Flow& flow,
                      Priority priority) = 0;

  // Returns where the others' tiles are, as far as this rank knows.
  virtual Placement placement() const { return {}; }
};

}  // namespace blindfetch
