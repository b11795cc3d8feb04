// Runs passes over the databases on one device. A pass takes every query that is waiting for its
// stripe at that moment: a lone query starts at once, and batches form only while the device is
// busy.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <future>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "base/error.h"
#include "kernels/open_device.h"

namespace blindfetch {

// What the queries of one message share. It counts against the queue's limit while it lives.
struct Request {
  Bytes message;
  std::shared_ptr<const Bytes> keys;  // its stream's evaluation keys, if the scheme has any
  // Any thread may set this. Its queries that still wait then fail, and are not computed.
  std::atomic<bool> cancelled = false;
};

struct Query {
  size_t stripe;
  ByteView bytes;  // within the request's message
  std::shared_ptr<const Request> request;
};

class QueueFull : public Error {
 public:
  QueueFull() : Error(ErrorKind::kUnavailable, "the server's queue is full") {}
};

class QueryCancelled : public Error {
 public:
  QueryCancelled() : Error(ErrorKind::kUnavailable, "the query was cancelled") {}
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

// Lets waiting passes use the device. It may throw, to abandon the preparation.
using Yield = std::function<void()>;

// Yields between its steps. Called again if the work moves to another device, where it must give
// the same answers.
using Preparer = std::function<std::unique_ptr<Workload>(Device&, const Yield&)>;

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

  explicit Batcher(DeviceChoice choice, Events events = {},
                   uint64_t most_queued_bytes = UINT64_MAX);

  // Prepares now, and shares the device evenly with any passes meanwhile. The workload lives as
  // long as the lane is held.
  std::shared_ptr<Lane> add(Preparer prepare);
  // From now on, `add` fails at its next yield.
  void stop_preparing() { preparing_stopped_ = true; }

  // Counts the message, and `answer_bytes` for the answers that may wait for its client. Throws
  // QueueFull past the limit, unless nothing else is held.
  std::shared_ptr<Request> admit(Bytes message, std::shared_ptr<const Bytes> keys,
                                 uint64_t answer_bytes);

  // The queries join the queue together, so they share a pass where they can.
  std::vector<Ticket> submit(const std::shared_ptr<Lane>& lane, std::span<const Query> queries);

  Lease lease();
  DeviceInfo device_info() const;
  // How many passes there have been of each size.
  std::map<size_t, uint64_t> batch_sizes() const;

 private:
  using Batch = std::vector<std::shared_ptr<Job>>;

  void serve(const std::stop_token& stop);
  bool run_pass();
  void take_jobs(Batch& batch, size_t size);
  Yield fair_yield();
  void use_device(std::unique_ptr<Device> device);
  void with_fallback(const std::function<void()>& work);
  Workload& prepared(Lane& lane, const Yield& yield);

  Events events_;
  uint64_t most_queued_bytes_;
  std::shared_ptr<std::atomic<uint64_t>> queued_bytes_ = std::make_shared<std::atomic<uint64_t>>(0);
  std::atomic<bool> preparing_stopped_ = false;

  // A mutex is not fair, so under load the worker stands back for a preparation that waits.
  std::mutex add_mutex_;
  std::atomic<bool> wants_device_ = false;

  std::mutex device_mutex_;  // guards the next four, and every lane's workload
  std::unique_ptr<Device> device_;
  std::unique_ptr<Device> failed_device_;  // a preparation may still refer to it
  DeviceFactory fallback_;
  std::vector<std::weak_ptr<Lane>> lanes_;

  mutable std::mutex queue_mutex_;  // guards the next three; taken after device_mutex_
  std::list<std::weak_ptr<Job>> queue_;
  DeviceInfo info_;
  std::map<size_t, uint64_t> batch_sizes_;
  std::condition_variable_any queued_;

  std::jthread worker_;  // last, so that it stops before the rest is destroyed
};

}  // namespace blindfetch
