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

struct Share {
  Preparer prepare;
  std::filesystem::path cache;  // the start of a file's path, or empty
  std::unique_ptr<Workload> workload;
};

class Engine {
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

  Engine(std::unique_ptr<Device> device, Options options);
  ~Engine() { stop_preparing(); }

  // Prepares and loads now, and shares the device evenly with any passes meanwhile. Returns
  // the notes of the share's stripes.
  std::vector<Bytes> add(const std::shared_ptr<Share>& share, size_t stripes);
  void stop_preparing() { preparing_stopped_ = true; }
  void submit(std::list<std::weak_ptr<Job>> jobs, Priority priority);

  // Holds passes off.
  std::unique_lock<std::mutex> lock_device();
  // While it is locked.
  Device& device() const { return store_->device(); }
  Status status() const;

 private:
  // In one line, a share has one pass at a time, and those of different shares take turns.
  struct Turn {
    std::shared_ptr<Share> share;
    size_t stripe;
    double clock;  // the least goes next
    std::unique_ptr<Pass> pass;
  };

  // The work of one priority.
  struct Line {
    const size_t most_turns;      // each has seats and may have a stream, so the budget allows few
    std::list<Turn> turns;        // under device_mutex_
    size_t fitting = most_turns;  // the same; fewer, until the line empties, if those did not fit
    double clock = 0;             // the same
    std::list<std::weak_ptr<Job>> queue;  // under queue_mutex_
  };

  void serve(const std::stop_token& stop);
  bool run_step(Line& line);
  void start_turns(Line& line);
  void advance(Line& line, Turn& turn);
  bool make_room(Line& line, std::list<Turn>::iterator turn);
  void start_again(Line& line, std::list<Turn> turns);
  Jobs take_jobs(Line& line, const Turn& turn, size_t most);
  void wake();

  void settle_if_changed();
  void note_placement();
  void require_not_stopping() const;
  Yield fair_yield();
  void use_device(std::unique_ptr<Device> device);
  void with_fallback(const std::function<void()>& work);
  Workload& prepared(const std::shared_ptr<Share>& share, const Yield& yield);

  Options options_;
  std::atomic<bool> preparing_stopped_ = false;
  // A mutex is not fair, so under load the worker stands back for these.
  std::atomic<int> wanting_device_ = 0;

  std::mutex device_mutex_;  // guards the next three, and every share's workload
  std::unique_ptr<Store> store_;
  std::unique_ptr<Store> failed_store_;       // a preparation may still refer to it
  std::vector<std::weak_ptr<Share>> shares_;  // those that have a workload

  Line queries_{3};
  Line idle_{1};

  mutable std::mutex queue_mutex_;  // guards the next two; taken after device_mutex_
  Status status_;
  bool woken_ = false;
  std::condition_variable_any waking_;

  std::jthread worker_;  // last, so that it stops before the rest is destroyed
};

}  // namespace blindfetch
