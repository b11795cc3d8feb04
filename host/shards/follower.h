// A rank other than 0: it prepares its share of what rank 0 names, and answers for its stripes.
#pragma once

#include <deque>

#include "blindfetch/internal/shards.pb.h"
#include "host/scheduler/batcher.h"
#include "host/shards/shards.h"

namespace blindfetch {

class Follower final : public Shards {
 public:
  // Prepares a database on the batcher, as rank 0 does. The lanes outlast the call.
  using Prepare = std::function<void(const std::string& database, const std::string& version)>;

  Follower(Ranks& ranks, Watchdog watchdog) : ranks_(ranks), watchdog_(std::move(watchdog)) {}

  // For the batcher's events.
  void note_answers();
  // Returns once rank 0 has finished. `finished` is called then, even in the middle of `prepare`.
  void follow(Batcher& batcher, const Prepare& prepare, const std::function<void()>& finished);

  Ranks& ranks() const override { return ranks_; }
  void agree(const std::string& fingerprint) override;
  void join(const std::shared_ptr<PreparedDatabase>& prepared) override;
  void submit(const PreparedDatabase& prepared, const Jobs& jobs, Priority priority) override;

 private:
  using PreparedDatabases = std::vector<std::shared_ptr<PreparedDatabase>>;

  void hear(const std::string& message);
  void take_batch(const internal::Order::Batch& batch);
  void prepare_until(const std::stop_token& stop, const Prepare& prepare);
  void report_until(const std::stop_token& stop);
  void send_step(internal::Report::Step step);
  void send(internal::Report& report);

  Ranks& ranks_;
  Watchdog watchdog_;
  Batcher* batcher_ = nullptr;
  uint64_t generation_ = 0;    // that is being prepared
  std::future<void> freeing_;  // which may take longer than the messages can wait

  std::mutex mutex_;  // guards the rest
  std::deque<internal::Order::Prepare> to_prepare_;
  std::map<uint64_t, PreparedDatabases> generations_;
  std::map<uint64_t, Batcher::PendingResponse> responses_;
  bool has_answers_ = false;
  size_t missed_beats_ = 0;
  std::condition_variable_any changed_;
};

}  // namespace blindfetch
