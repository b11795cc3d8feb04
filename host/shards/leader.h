// Rank 0: it has the others prepare what it does, broadcasts queries and gathers their answers.
#pragma once

#include <deque>

#include "blindfetch/internal/shards.pb.h"
#include "host/shards/shards.h"

namespace blindfetch {

// Safe from several threads, but for one preparation at a time. It outlives every lane.
class Leader final : public Shards {
 public:
  Leader(Ranks& ranks, Watchdog watchdog);
  ~Leader() override { ranks_.abandon(); }

  // Once the batcher is made.
  void start();
  // `work` prepares this rank's share, while the others prepare theirs.
  void prepare(const std::string& database, const std::string& version,
               const std::function<void()>& work);
  // Ends the others. Whatever still waits for them fails.
  void finish();

  Ranks& ranks() const override { return ranks_; }
  void agree(const std::string& fingerprint) override;
  void join(const std::shared_ptr<PreparedDatabase>& prepared) override;
  void submit(const PreparedDatabase& prepared, const Jobs& jobs, Priority priority) override;
  Placement placement() const override;

 private:
  struct Other {
    std::deque<internal::Report::Step> steps;
    Placement placement;
    size_t missed_beats = 0;
  };

  // By rank, with nothing for this one.
  std::vector<internal::Report::Step> gather_step();
  void hear(size_t rank, const std::string& message);
  void watch_until(const std::stop_token& stop);
  void withdraw_unwanted(internal::Order& order);

  Ranks& ranks_;
  Watchdog watchdog_;

  // The preparation's own.
  std::shared_ptr<const uint64_t> generation_;
  uint64_t generations_ = 0;
  uint64_t prepared_databases_ = 0;

  mutable std::mutex mutex_;  // guards the next four
  std::vector<Other> others_;
  std::map<uint64_t, std::weak_ptr<Job>> waiting_;
  uint64_t queries_ = 0;
  bool finished_ = false;
  std::condition_variable_any changed_;

  std::jthread watcher_;  // last, so that it stops before the rest is destroyed
};

}  // namespace blindfetch
