// The role of rank 0.
#pragma once

#include <deque>

#include "blindfetch/internal/shards.pb.h"
#include "host/shards/shards.h"

namespace blindfetch {

// Has the other ranks prepare what this one does, broadcasts queries and gathers their answers. It
// is safe to use from several threads, but runs only one preparation at a time. It must outlive
// every PreparedDatabase.
class Leader final : public Shards {
 public:
  // `ranks` must outlive the leader.
  Leader(Ranks& ranks, Watchdog watchdog);
  ~Leader() override { ranks_.abandon(); }

  // Starts receiving reports and sending heartbeats. Call it once the Batcher is made.
  void start();

  // Orders the other ranks to prepare a version of a database, and meanwhile calls `work` to
  // prepare this rank's stripes. Throws what `work` throws.
  void prepare(const std::string& database, const std::string& version,
               const std::function<void()>& work);

  // Tells the other ranks to end. Queries and preparations that still wait for them fail.
  void finish();

  Ranks& ranks() const override { return ranks_; }
  void agree(const std::string& fingerprint) override;
  void join(const std::shared_ptr<PreparedDatabase>& prepared) override;
  void submit(const PreparedDatabase& prepared, const Jobs& jobs, const Flow& flow,
              Priority priority) override;
  Placement placement() const override;

 private:
  struct Other {
    std::deque<internal::Report::Step> steps;
    Placement placement;
    size_t missed_beats = 0;
  };

  // Waits for every other rank's next step, and returns them by rank. Element 0 is empty.
  std::vector<internal::Report::Step> gather_step();
  void hear(size_t rank, const std::string& message);
  void watch_until(const std::stop_token& stop);
  void withdraw_unwanted(internal::Command& command);

  Ranks& ranks_;
  Watchdog watchdog_;

  // Only the thread that prepares uses these three.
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
