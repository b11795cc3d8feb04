// One device, its queue, and the thread that runs its passes.
#pragma once

#include <condition_variable>
#include <list>
#include <map>
#include <mutex>
#include <thread>

#include "host/scheduler/scan.h"
#include "kernels/open_device.h"

namespace blindfetch {

struct HostEvents {
  std::function<void(const Error& cause)> moved_to_fallback;
  // A device failed and there is no fallback.
  std::function<void(const Error& cause)> failed;
  Warn warn;
  // Some tickets have their answers, or have failed.
  std::function<void()> answered;
};

struct DeviceShard {
  Preparer prepare;
  std::filesystem::path cache;  // the start of a file's path, or empty
  std::unique_ptr<Workload> workload;
};

class DeviceScheduler {
 public:
  struct Options {
    size_t index;
    size_t count;
    uint64_t host_bytes;
    std::optional<uint64_t> gpu_bytes;
    DeviceFactory fallback;
    HostEvents events;
  };

  struct Status {
    DeviceInfo device;
    Placement placement;
    std::map<size_t, uint64_t> batch_sizes;
    double busy_seconds = 0;  // in the passes of queries
    size_t waiting = 0;       // stripes of queries that no pass has taken
  };

  DeviceScheduler(std::unique_ptr<Device> device, Options options);
  ~DeviceScheduler() { stop_preparing(); }

  // Prepares and loads now, and shares the device evenly with any passes meanwhile. Returns
  // the notes of the share's stripes.
  std::vector<Bytes> add(const std::shared_ptr<DeviceShard>& shard, size_t stripes);
  void stop_preparing() { preparing_stopped_ = true; }
  void submit(std::list<std::weak_ptr<Job>> jobs, Priority priority);

  // Holds passes off.
  std::unique_lock<std::mutex> lock_device();
  // While it is locked.
  Device& device() const { return memory_manager_->device(); }
  Status status() const;

 private:
  // In one line, a share has one pass at a time, and those of different shares take turns.
  struct ScheduledScan {
    std::shared_ptr<DeviceShard> shard;
    size_t stripe;
    double clock;  // the least goes next
    std::unique_ptr<Scan> scan;
  };

  // The work of one priority.
  struct RunQueue {
    const size_t most_scans;  // each has seats and may have a stream, so the budget allows few
    std::list<ScheduledScan> scans;  // under device_mutex_
    size_t fitting = most_scans;  // the same; fewer, until the line empties, if those did not fit
    double clock = 0;             // the same
    std::list<std::weak_ptr<Job>> queue;  // under queue_mutex_
  };

  void serve(const std::stop_token& stop);
  bool run_step(RunQueue& run_queue);
  void start_scans(RunQueue& run_queue);
  void advance(RunQueue& run_queue, ScheduledScan& scheduled);
  bool make_room(RunQueue& run_queue, std::list<ScheduledScan>::iterator scheduled);
  void start_again(RunQueue& run_queue, std::list<ScheduledScan> scans);
  Jobs take_jobs(RunQueue& run_queue, const ScheduledScan& scheduled, size_t most);
  void wake();

  void reload_if_changed();
  void note_placement();
  void require_not_stopping() const;
  Yield fair_yield();
  void use_device(std::unique_ptr<Device> device);
  void with_fallback(const std::function<void()>& work);
  Workload& prepared(const std::shared_ptr<DeviceShard>& shard, const Yield& yield);

  Options options_;
  std::atomic<bool> preparing_stopped_ = false;
  // A mutex is not fair, so under load the worker stands back for these.
  std::atomic<int> wanting_device_ = 0;

  std::mutex device_mutex_;  // guards the next three, and every share's workload
  std::unique_ptr<MemoryManager> memory_manager_;
  std::unique_ptr<MemoryManager> failed_memory_manager_;  // a preparation may still refer to it
  std::vector<std::weak_ptr<DeviceShard>> shards_;        // those that have a workload

  RunQueue queries_{3};
  RunQueue idle_{1};

  mutable std::mutex queue_mutex_;  // guards the next two; taken after device_mutex_
  Status status_;
  bool woken_ = false;
  std::condition_variable_any waking_;

  std::jthread worker_;  // last, so that it stops before the rest is destroyed
};

}  // namespace blindfetch
