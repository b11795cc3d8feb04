// The scan of one stripe by a batch of queries.
#pragma once

#include "host/memory/tile_stream.h"
#include "host/scheduler/job.h"

namespace blindfetch {

// Cycles through the tiles of one stripe for as long as it has active queries. A query may join at
// any step, and is answered once it has seen every tile, so none waits for a cycle to start.
//
// A step is one tile, or a run of tiles that are resident on a GPU. If all of them are, a step is a
// whole batch, and it is given to the device without any wait.
//
// For each step, the owner calls `remove_finished`, `begin_queries` and `step`, in that order.
class Scan {
 public:
  // What one step gave the device to do. Keep it until `transfers.finished` has happened.
  struct Step {
    Answers answers;
    Jobs answered;  // the job of each of the answers
    Jobs begun;     // whose bytes the device may still be reading
    Transfers::Step transfers;
    // The mean number of active queries in the cycle, if this step ended a cycle or the whole scan.
    // It is zero otherwise.
    size_t batch = 0;
    bool is_whole_batch = false;
  };

  // Starts with no queries, at the first tile. The references must outlive the scan.
  Scan(MemoryManager& memory_manager, MessagePool& pool, Workload& workload, size_t stripe);

  // Returns whether every query has been answered or withdrawn.
  bool is_empty() const;

  // Returns whether some tile has not yet been processed at all.
  bool is_in_first_cycle() const { return tiles_done_ < tiles_.size(); }

  // Returns how many more queries the batch can take.
  size_t free_positions() const { return workload_.max_batch() - active_queries_.size(); }

  // Returns how many more it can take that are a stream's backlog, if it has the positions.
  size_t backlog_allowed() const;

  // Returns the jobs that no step has answered, so that the owner can fail or requeue them.
  Jobs jobs() const;

  // Frees the positions of queries that were answered or withdrawn.
  void remove_finished();

  // Adds the jobs to the batch. There must be no more than `free_positions()`. Throws OverBudget if
  // their state does not fit in memory.
  void begin_queries(Jobs jobs);

  // Processes the next tile for all active queries, and more if the step is `long_step`. It then
  // ends the queries that have seen every tile, whose answers the caller delivers. Throws if a tile
  // cannot be loaded or processed.
  Step step(bool long_step);

 private:
  struct ActiveQuery {
    std::weak_ptr<Job> job;  // none once it is answered
    uint64_t end;            // the value of tiles_done_ once it has seen every tile
    bool is_backlog;
  };

  BatchState batch_state() const;
  void grow_state(size_t taken);
  bool is_next_tile_on_gpu() const;
  void process_tile();
  void end_queries(Step& step);

  MemoryManager& memory_manager_;
  MessagePool& pool_;
  Workload& workload_;
  size_t stripe_;
  const Tiles& tiles_;
  size_t state_words_;
  TileStream stream_;
  std::vector<ActiveQuery> active_queries_;  // by position in the batch
  Jobs begun_;                               // since the last step
  Allocation batch_state_;
  size_t capacity_ = 0;  // the rows that batch_state_ has room for
  uint64_t tiles_done_ = 0;
  uint64_t cycle_visits_ = 0;  // the batch's size, summed over this cycle's tiles
};

}  // namespace blindfetch
