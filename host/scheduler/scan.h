// A pass over one stripe. It goes round the tiles for as long as it has queries, and a query may
// join it at any tile.
#pragma once

#include <future>

#include "host/memory/tile_stream.h"
#include "host/scheduler/workload.h"

namespace blindfetch {

class QueryCancelled : public Error {
 public:
  QueryCancelled() : Error(ErrorKind::kUnavailable, "the query was cancelled") {}
};

// One device's part of a database under one scheme.
struct DeviceShard;

// A query that waits for its answer. Whoever queued it owns it, and withdraws it by dropping it.
struct Job {
  // Null, with its answer failed, if it is no longer wanted.
  static std::shared_ptr<Job> if_wanted(const std::weak_ptr<Job>& held);

  std::shared_ptr<DeviceShard> shard;
  size_t stripe;  // among the share's own
  Query query;
  std::promise<Bytes> answer;
};

using Jobs = std::vector<std::shared_ptr<Job>>;

class Scan {
 public:
  struct Outcome {
    Jobs jobs;
    std::vector<Bytes> answers;
    // At the end of each lap and of the pass: its mean number of queries. Zero otherwise.
    size_t batch = 0;
  };

  Scan(MemoryManager& memory_manager, Workload& workload, size_t stripe);

  bool is_empty() const;
  bool is_in_first_cycle() const { return steps_ < tiles_.size(); }
  size_t free_positions() const { return workload_.max_batch() - active_queries_.size(); }
  // Those that have no answer yet, for when a call has failed.
  Jobs jobs() const;

  // The three parts of a turn: those who are answered or gone leave, others board, and all visit
  // one tile.
  void remove_finished();
  void begin_queries(const Jobs& jobs);
  Outcome step();

 private:
  struct ActiveQuery {
    std::weak_ptr<Job> job;  // none once it is answered
    uint64_t last_step;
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
  std::vector<ActiveQuery> active_queries_;  // by seat
  Allocation batch_state_;
  size_t capacity_ = 0;
  uint64_t steps_ = 0;
  uint64_t cycle_visits_ = 0;
};

}  // namespace blindfetch
