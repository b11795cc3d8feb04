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
struct Share;

// A query that waits for its answer. Whoever queued it owns it, and withdraws it by dropping it.
struct Job {
  // Null, with its answer failed, if it is no longer wanted.
  static std::shared_ptr<Job> if_wanted(const std::weak_ptr<Job>& held);

  std::shared_ptr<Share> share;
  size_t stripe;  // among the share's own
  Query query;
  std::promise<Bytes> answer;
};

using Jobs = std::vector<std::shared_ptr<Job>>;

class Pass {
 public:
  struct Outcome {
    Jobs jobs;
    std::vector<Bytes> answers;
    // At the end of each lap and of the pass: its mean number of queries. Zero otherwise.
    size_t batch = 0;
  };

  Pass(Store& store, Workload& workload, size_t stripe);

  bool is_empty() const;
  bool is_in_first_lap() const { return steps_ < tiles_.size(); }
  size_t free_seats() const { return workload_.max_batch() - riders_.size(); }
  // Those that have no answer yet, for when a call has failed.
  Jobs jobs() const;

  // The three parts of a turn: those who are answered or gone leave, others board, and all visit
  // one tile.
  void clear_seats();
  void board(const Jobs& jobs);
  Outcome step();

 private:
  struct Rider {
    std::weak_ptr<Job> job;  // none once it is answered
    uint64_t last_step;
  };

  Seats seats() const;
  void grow_seats(size_t taken);
  void finish(Outcome& outcome);

  Store& store_;
  Workload& workload_;
  size_t stripe_;
  const Tiles& tiles_;
  size_t seat_words_;
  TileStream stream_;
  std::vector<Rider> riders_;  // by seat
  std::shared_ptr<void> seats_;
  size_t capacity_ = 0;
  uint64_t steps_ = 0;
  uint64_t lap_visits_ = 0;
};

}  // namespace blindfetch
