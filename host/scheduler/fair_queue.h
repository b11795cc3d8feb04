// The order in which waiting queries join a scan.
#pragma once

#include <map>
#include <unordered_map>

#include "host/scheduler/job.h"

namespace blindfetch {

// Self-clocked fair queuing. Each job has a tag, and the least comes first. A job's tag is that of
// its flow's last waiting job, or else the least in the queue, plus the number of streams that its
// client has open. So clients take turns, as do the streams of one client, and a new stream's first
// job waits behind about one job of each other stream. Nothing is kept of a flow that has no job
// waiting. Only one thread may use it at a time.
class FairQueue {
 public:
  // A waiting job. Its other members can be read without keeping it alive.
  struct Entry {
    std::weak_ptr<Job> job;
    const DeviceShard* shard;
    size_t stripe;
    uint64_t flow;
    bool is_backlog;
  };

  using Iterator = std::multimap<uint64_t, Entry>::const_iterator;

  // These give the jobs in order, withdrawn ones too.
  Iterator begin() const { return entries_.begin(); }
  Iterator end() const { return entries_.end(); }
  size_t size() const { return entries_.size(); }

  // Queues the jobs of one flow.
  void push(const Jobs& jobs, const Flow& flow);

  // Queues jobs that have had their turn already, in front of all others.
  void push_front(const Jobs& jobs);

  // Removes a job, and returns the next.
  Iterator erase(Iterator entry);

 private:
  uint64_t least_tag() const { return entries_.empty() ? 0 : entries_.begin()->first; }

  std::multimap<uint64_t, Entry> entries_;
  std::unordered_map<uint64_t, uint64_t> last_tags_;  // by flow
};

}  // namespace blindfetch
