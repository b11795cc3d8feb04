// Runs passes over the databases, on one device or several that each take a share of the stripes,
// in this process or in other ranks. A lone query starts at once, and others join its pass at the
// next tile.
#pragma once

#include "host/scheduler/other_ranks.h"

namespace blindfetch {

class QueueFull : public Error {
 public:
  QueueFull() : Error(ErrorKind::kUnavailable, "the server's queue is full") {}
};

// In bytes.
struct HostLimits {
  uint64_t queue = UINT64_MAX;
  std::optional<uint64_t> memory;      // by default, four fifths of what is available
  std::optional<uint64_t> gpu_memory;  // of each
};

class Batcher {
 public:
  using Events = HostEvents;

  // Dropping a ticket withdraws the query.
  struct PendingResponse {
    std::future<Bytes> answer;
    std::shared_ptr<Job> job;
  };

  // The first device, with all passes held off for as long as this lives.
  struct DeviceLock {
    std::vector<std::unique_lock<std::mutex>> locks;
    Device& device;
  };

  // With `other_ranks`, every rank makes its batcher at the same time, and has one device.
  explicit Batcher(const DeviceChoice& choice, const Events& events = {},
                   const HostLimits& limits = {}, OtherRanks* other_ranks = nullptr);

  // Of all ranks.
  size_t devices() const { return devices_; }
  uint64_t memory_budget() const { return memory_; }
  uint64_t gpu_budget() const { return gpu_memory_; }
  // What the hosts and the GPUs of all ranks can hold together.
  uint64_t capacity() const { return capacity_; }

  // Before preparing something. Fails unless every rank is about to do so on the same terms.
  void agree(const std::string& fingerprint);

  // Prepares now, and shares the devices evenly with any passes meanwhile. The workloads live as
  // long as the lane is held. `cache` starts the paths of their cache files, unless it is empty.
  std::shared_ptr<PreparedDatabase> add(const Preparer& prepare, size_t stripes,
                                        const std::filesystem::path& cache = {});
  // The same for workloads that prepare at once, which their first pass then makes. Not with
  // several ranks.
  std::shared_ptr<PreparedDatabase> add_unprepared(const Preparer& prepare, size_t stripes) const;
  // From now on, `add` fails at its next yield.
  void stop_preparing();

  // Counts the message, and `answer_bytes` for the answers that may wait for its client. Throws
  // QueueFull past the limit, unless nothing else is held.
  std::shared_ptr<Request> admit(Bytes message, std::shared_ptr<const Bytes> keys,
                                 uint64_t answer_bytes);

  // The queries join the queue together, so they share a pass where they can.
  std::vector<PendingResponse> submit(const std::shared_ptr<PreparedDatabase>& prepared,
                                      std::span<const Query> queries,
                                      Priority priority = Priority::kQuery);

  DeviceLock lock_devices();
  DeviceInfo device_info() const { return schedulers_[0]->status().device; }
  // The first device's time in passes, from queries in the host's memory to answers there.
  double busy_seconds() const { return schedulers_[0]->status().busy_seconds; }
  Placement placement() const;
  uint64_t queued_bytes() const { return *queued_bytes_; }
  // Stripes of queries that wait for a pass in this process.
  size_t queued_stripes() const;
  // How many laps there have been of each mean size.
  std::map<size_t, uint64_t> batch_sizes() const;

 private:
  uint64_t most_queued_bytes_;
  uint64_t memory_;
  uint64_t gpu_memory_ = 0;
  uint64_t capacity_ = 0;
  OtherRanks* other_ranks_;
  size_t first_device_ = 0;  // of this process, among all
  size_t devices_ = 0;
  std::shared_ptr<std::atomic<uint64_t>> queued_bytes_ = std::make_shared<std::atomic<uint64_t>>(0);
  std::vector<std::unique_ptr<DeviceScheduler>> schedulers_;
};

}  // namespace blindfetch
