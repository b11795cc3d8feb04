// The scan of one stripe by a batch of queries.
#pragma once

#include <future>

#include "host/memory/tile_stream.h"
#include "host/scheduler/workload.h"

namespace blindfetch {

// The failure of a query whose Request was cancelled.
class QueryCancelled : public Error {
 public:
  QueryCancelled() : Error(ErrorKind::kUnavailable, "the query was cancelled") {}
};

// One device's part of a database under one scheme.
struct DeviceShard;

// A query that waits for its answer. Whoever queued it owns it, and withdraws it by dropping it;
// the scheduler's queues and scans hold only weak pointers.
struct Job {
  // Returns the job, or null if it was withdrawn or cancelled. A cancelled job's answer is failed
  // with QueryCancelled, so the caller must forget the job when this returns null.
  static std::shared_ptr<Job> if_wanted(const std::weak_ptr<Job>& held);

  std::shared_ptr<DeviceShard> shard;  // null if another rank has the stripe
  size_t stripe;                       // numbered among the shard's own stripes
  Query query;
  std::promise<Bytes> answer;
};

using Jobs = std::vector<std::shared_ptr<Job>>;

// Cycles through the tiles of one stripe for as long as it has active queries. A query may join at
// any tile, and is answered once it has seen every tile, so none waits for a cycle to start.
//
// For each tile, the owner calls `remove_finished`, `begin_queries` and `step`, in that order.
class Scan {
 public:
  // What one step produced: the jobs that it completed, and the answer of each.
  struct Outcome {
    Jobs jobs;
    std::vector<Bytes> answers;
    // The mean number of active queries in the cycle, if this step ended a cycle or the whole scan.
    // It is zero otherwise.
    size_t batch = 0;
  };

  // Starts with no queries, at the first tile. Both references must outlive the scan.
  Scan(MemoryManager& memory_manager, Workload& workload, size_t stripe);

  // Returns whether every query has been answered or withdrawn.
  bool is_empty() const;

  // Returns whether some tile has not yet been processed at all.
  bool is_in_first_cycle() const { return steps_ < tiles_.size(); }

  // Returns how many more queries the batch can take.
  size_t free_positions() const { return workload_.max_batch() - active_queries_.size(); }

  // Returns the jobs that have no answer yet, so that the owner can fail or requeue them.
  Jobs jobs() const;

  // Frees the positions of queries that were answered, withdrawn or cancelled.
  void remove_finished();

  // Adds the jobs to the batch. There must be no more than `free_positions()`. Throws OverBudget if
  // their state does not fit in memory.
  void begin_queries(const Jobs& jobs);

  // Processes the next tile for all active queries, and returns the answers of those that have now
  // seen every tile. The caller delivers them. Throws if the tile cannot be loaded or processed.
  Outcome step();

 private:
  struct ActiveQuery {
    std::weak_ptr<Job> job;  // none once it is answered
    uint64_t last_step;      // the value of steps_ once it has seen every tile
  };

  BatchState batch_state() const;
  void grow_state(size_t taken);
  void end_queries(Outcome& outcome);

  MemoryManager& memory_manager_;
  Workload& workload_;
  size_t stripe_;
  const Tiles& tiles_;
  size_t state_words_;
  TileStream stream_;
  std::vector<ActiveQuery> active_queries_;  // by position in the batch
  Allocation batch_state_;
  size_t capacity_ = 0;  // the rows that batch_state_ has room for
  uint64_t steps_ = 0;
  uint64_t cycle_visits_ = 0;  // the batch's size, summed over this cycle's steps
};

}  // namespace blindfetch
