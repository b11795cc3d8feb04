// One device, its queues, and the thread that runs its scans.
#pragma once

#include <condition_variable>
#include <list>
#include <map>
#include <mutex>
#include <thread>

#include "host/scheduler/fair_queue.h"
#include "host/scheduler/pipeline.h"
#include "kernels/open_device.h"

namespace blindfetch {

// Callbacks by which the scheduler reports to its owner, from any thread. Each may be empty.
struct HostEvents {
  // A device failed, and its work is moving to the fallback device.
  std::function<void(const Error& cause)> moved_to_fallback;
  // A device failed and there is no fallback.
  std::function<void(const Error& cause)> failed;
  Warn warn;
};

// Runs scans on one device, a step at a time, and divides the device's time evenly among the shards
// that have queries. If the device fails and there is a fallback, the shards are prepared again
// there and unanswered queries start again. It is safe to use from several threads.
class DeviceScheduler {
 public:
  // The device's position among the others, its memory budgets, and what to do if it fails.
  struct Options {
    size_t index;  // among the devices of all ranks
    size_t count;  // of those devices
    uint64_t host_bytes;
    std::optional<uint64_t> gpu_bytes;
    DeviceFactory fallback;  // may be empty
    HostEvents events;
    std::shared_ptr<MessagePool> pool;  // for the answers
  };

  // A snapshot of the scheduler, for logs and metrics.
  struct Status {
    DeviceInfo device;
    Placement placement;
    std::map<size_t, uint64_t> batch_sizes;  // the number of cycles for each mean size
    double busy_seconds = 0;                 // in scans of Priority::kQuery
    size_t waiting = 0;                      // such queries that have not joined a scan
  };

  // Takes over the device, and starts the worker thread.
  DeviceScheduler(std::unique_ptr<Device> device, Options options);
  ~DeviceScheduler() { stop_preparing(); }

  // Prepares a shard of `stripes` stripes on the calling thread, loads the tiles that fit, and
  // returns each stripe's metadata. Scans get half of the device's time meanwhile. Throws what the
  // Preparer throws, or OverBudget if a scan would not fit in memory.
  std::vector<Bytes> add(const std::shared_ptr<DeviceShard>& shard, size_t stripes);

  // Makes every preparation, running or future, throw kUnavailable at its next yield.
  void stop_preparing() { preparing_stopped_ = true; }

  // Queues the jobs and returns at once. Each is later given its answer or its failure.
  void submit(const Jobs& jobs, const Flow& flow, Priority priority);

  // Waits until the device is free and its answers are delivered. The worker runs no scan while the
  // result is held.
  std::unique_lock<std::mutex> lock_device();

  // Returns the device. The caller must hold the lock from `lock_device`.
  Device& device() const { return memory_manager_->device(); }

  // Returns a snapshot, without waiting for the device.
  Status status() const;

 private:
  // A scan that competes for the device. A shard has at most one in each RunQueue.
  struct ScheduledScan {
    std::shared_ptr<DeviceShard> shard;
    size_t stripe;
    double clock;  // grows by its time on the device; the scan with the least runs next
    std::unique_ptr<Scan> scan;  // null until its first step
  };

  // The running scans and waiting jobs of one priority. device_mutex_ guards `scans`, `fitting` and
  // `clock`, and queue_mutex_ guards `queue`.
  struct RunQueue {
    bool has_scan_of(const DeviceShard* shard) const;
    const Priority priority;
    const size_t most_scans;  // few, since each holds a BatchState and may stream tiles
    std::list<ScheduledScan> scans;
    size_t fitting = most_scans;  // lowered if memory runs out, until the work is all done
    double clock = 0;             // that of the scan that ran last; a new scan starts from it
    FairQueue queue;
  };

  void serve(const std::stop_token& stop);
  bool serve_queries();
  void await_step();
  void await_all_steps();
  bool run_step(RunQueue& run_queue);
  void start_scans(RunQueue& run_queue);
  void advance(RunQueue& run_queue, ScheduledScan& scheduled);
  bool make_room(RunQueue& run_queue, std::list<ScheduledScan>::iterator scheduled);
  void start_again(RunQueue& run_queue, std::list<ScheduledScan> scans);
  Jobs take_jobs(RunQueue& run_queue, const ScheduledScan& scheduled, size_t most);
  void wake();

  void reload_if_changed();
  void update_placement();
  void require_not_stopping() const;
  Yield fair_yield();
  void use_device(std::unique_ptr<Device> device);
  void with_fallback(const std::function<void()>& work);
  Workload& prepared(const std::shared_ptr<DeviceShard>& shard, const Yield& yield);

  Options options_;
  std::atomic<bool> preparing_stopped_ = false;
  // The threads that wait in `lock_device`. A mutex is not fair, so the worker lets them go first.
  std::atomic<int> wanting_device_ = 0;

  std::mutex device_mutex_;  // guards the next four, and every shard's workload
  std::unique_ptr<MemoryManager> memory_manager_;
  std::unique_ptr<MemoryManager> failed_memory_manager_;  // a preparation may still refer to it
  std::vector<std::weak_ptr<DeviceShard>> shards_;        // those that have a workload
  Pipeline pipeline_;

  RunQueue queries_{Priority::kQuery, 3};
  RunQueue idle_{Priority::kIdle, 1};

  mutable std::mutex queue_mutex_;  // guards the next two; taken after device_mutex_
  Status status_;
  bool woken_ = false;
  std::condition_variable_any waking_;

  std::jthread worker_;  // last, so that it stops before the rest is destroyed
};

}  // namespace blindfetch
