// A query on its way through the scheduler.
#pragma once

#include <atomic>

#include "base/async_result.h"
#include "host/scheduler/workload.h"

namespace blindfetch {

// One device's part of a database under one scheme.
struct DeviceShard;

// The queries of one stream, which take turns with those of other streams.
struct Flow {
  // Returns the number of streams that its client has open, which share that client's turns.
  uint64_t streams() const { return client_streams ? std::max<size_t>(1, *client_streams) : 1; }

  uint64_t id = 0;
  std::shared_ptr<const std::atomic<size_t>> client_streams;
};

// A query that waits for its answer. Whoever queued it owns it, and withdraws it by dropping it:
// the scheduler holds only weak pointers, until the device has been given all of its work.
struct Job {
  Job(std::shared_ptr<DeviceShard> shard, size_t stripe, Query query)
      : shard(std::move(shard)), stripe(stripe), query(std::move(query)) {}

  // Blocks until the answer has come, and returns it or throws the failure.
  SharedBytes wait() {
    return block_on([&](const Waker& wake) { return answer.poll(wake); });
  }

  std::shared_ptr<DeviceShard> shard;  // null if another rank has the stripe
  size_t stripe;                       // numbered among the shard's own stripes
  Query query;
  bool is_backlog = false;  // whether its flow had earlier jobs waiting when it was queued
  AsyncResult<SharedBytes> answer;
};

using Jobs = std::vector<std::shared_ptr<Job>>;

}  // namespace blindfetch
