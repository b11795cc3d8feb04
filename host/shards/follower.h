// The role of every rank other than 0.
#pragma once

#include <deque>
#include <future>

#include "blindfetch/internal/shards.pb.h"
#include "host/scheduler/batcher.h"
#include "host/shards/shards.h"

namespace blindfetch {

// Prepares this rank's stripes of the databases that rank 0 names, and answers queries for them.
class Follower final : public Shards {
 public:
  // Prepares a database on the batcher, as rank 0 does. The follower keeps the PreparedDatabases
  // after the call, until rank 0 drops them.
  using Prepare = std::function<void(const std::string& database, const std::string& version)>;

  // `ranks` must outlive the follower, and the follower its batcher.
  Follower(Ranks& ranks, Watchdog watchdog) : ranks_(ranks), watchdog_(std::move(watchdog)) {}

  // Carries out rank 0's orders, and returns once rank 0 has finished. `finished` is called at that
  // point, even if `prepare` is still running.
  void follow(Batcher& batcher, const Prepare& prepare, const std::function<void()>& finished);

  Ranks& ranks() const override { return ranks_; }
  void agree(const std::string& fingerprint) override;
  void join(const std::shared_ptr<PreparedDatabase>& prepared) override;
  void submit(const PreparedDatabase& prepared, const Jobs& jobs, const Flow& flow,
              Priority priority) override;

 private:
  using PreparedDatabases = std::vector<std::shared_ptr<PreparedDatabase>>;

  void notify_answers();
  void hear(const std::string& message);
  void take_batch(const internal::Command::Batch& batch);
  void prepare_until(const std::stop_token& stop, const Prepare& prepare);
  void report_until(const std::stop_token& stop);
  void send_step(internal::Report::Step step);
  void send(internal::Report& report);

  Ranks& ranks_;
  Watchdog watchdog_;
  Batcher* batcher_ = nullptr;
  uint64_t generation_ = 0;    // the one that is being prepared
  std::future<void> freeing_;  // frees dropped generations, which is too slow for `hear`

  std::mutex mutex_;  // guards the rest
  std::deque<internal::Command::Prepare> to_prepare_;
  std::map<uint64_t, PreparedDatabases> generations_;
  std::map<uint64_t, std::shared_ptr<Job>> responses_;
  bool has_answers_ = false;
  size_t missed_beats_ = 0;
  std::condition_variable_any changed_;
};

}  // namespace blindfetch
