// Runs passes over the databases on one device. A pass takes every query that is waiting for its
// stripe at that moment: a lone query starts at once, and batches form only while the device is
// busy.
#pragma once

#include <condition_variable>
#include <functional>
#include <future>
#include <list>
#include <memory>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "base/error.h"
#include "kernels/open_device.h"

namespace blindfetch {

struct Query {
  size_t stripe;
  ByteView bytes;
  std::shared_ptr<const Bytes> message;  // holds `bytes`
  std::shared_ptr<const Bytes> keys;     // its stream's evaluation keys, if the scheme has any
};

// What a scheme keeps on a device for one database, and the operation that it runs there.
class Workload {
 public:
  virtual ~Workload() = default;

  // The most queries whose scratch memory the device can spare.
  virtual size_t max_batch() const = 0;
  // One answer a query. Queries were validated before they were queued, so none can fail the rest.
  virtual std::vector<Bytes> run(size_t stripe, std::span<const Query> queries) = 0;
};

// Called again if the work moves to another device, where it must give the same answers.
using Preparer = std::function<std::unique_ptr<Workload>(Device&)>;

class Batcher {
 public:
  class Lane;
  struct Job;

  struct Events {
    std::function<void(const Error& cause)> moved_to_fallback;
    // The device failed and there is no fallback.
    std::function<void(const Error& cause)> failed;
  };

  // Dropping a ticket before its pass withdraws the query.
  struct Ticket {
    std::future<Bytes> answer;
    std::shared_ptr<Job> job;
  };

  // The device, with passes held off for as long as this lives.
  struct Lease {
    std::unique_lock<std::mutex> lock;
    Device& device;
  };

  explicit Batcher(DeviceChoice choice, Events events = {});

  // Prepares now. The workload lives as long as the lane is held.
  std::shared_ptr<Lane> add(Preparer prepare);

  // The queries join the queue together, so they share a pass where they can.
  std::vector<Ticket> submit(const std::shared_ptr<Lane>& lane, std::span<const Query> queries);

  Lease lease();
  DeviceInfo device_info() const;

 private:
  using Batch = std::vector<std::shared_ptr<Job>>;

  void serve(const std::stop_token& stop);
  void run_pass();
  Batch take_batch(const Job& oldest, size_t limit);
  void use_device(std::unique_ptr<Device> device);
  void with_fallback(const std::function<void()>& work);
  Workload& prepared(Lane& lane);

  Events events_;

  std::mutex device_mutex_;  // guards the next three, and every lane's workload
  std::unique_ptr<Device> device_;
  DeviceFactory fallback_;
  std::vector<std::weak_ptr<Lane>> lanes_;

  mutable std::mutex queue_mutex_;  // guards the next two; taken after device_mutex_
  std::list<std::weak_ptr<Job>> queue_;
  DeviceInfo info_;
  std::condition_variable_any queued_;

  std::jthread worker_;  // last, so that it stops before the rest is destroyed
};

}  // namespace blindfetch
