// The entry point of the scheduler: it prepares databases, and batches queries into scans.
// host/scheduler/workload.h defines stripes, tiles and scans.
#pragma once

#include "host/scheduler/other_ranks.h"
#include "host/scheduler/queue_limit.h"

namespace blindfetch {

// Limits on the memory of one process, in bytes.
struct HostLimits {
  uint64_t queue = UINT64_MAX;         // for clients' messages and their answers
  std::optional<uint64_t> memory;      // by default, four fifths of what is available
  std::optional<uint64_t> gpu_memory;  // for each GPU
};

// The bytes that the hosts and the GPUs of all ranks can hold together, and those of the GPUs
// alone.
struct Capacity {
  uint64_t all = 0;
  uint64_t on_gpus = 0;
};

// Divides each database's stripes among the devices, and routes each query to the device that has
// its stripe. The devices may be in this process or in other ranks (the processes of a server that
// runs under MPI). A lone query starts at once, and later ones join its scan or the next.
class Batcher {
 public:
  using Events = HostEvents;

  // Exclusive use of the first device. No device of this process scans while it lives.
  struct DeviceLock {
    std::vector<std::unique_lock<std::mutex>> locks;
    Device& device;
  };

  // Opens the devices, and starts a scheduler for each. If `choice` has a fallback, a device that
  // fails to open is left out, and the fallback is used if none opens; otherwise it throws kDevice.
  // With `other_ranks`, every rank makes its batcher at the same time, and has one device.
  explicit Batcher(const DeviceChoice& choice, const Events& events = {},
                   const HostLimits& limits = {}, OtherRanks* other_ranks = nullptr);

  // Returns the number of devices in all ranks.
  size_t devices() const { return devices_; }

  // These return the bytes that this process may use in host memory, and on all its GPUs.
  uint64_t memory_budget() const { return memory_; }
  uint64_t gpu_budget() const { return gpu_memory_; }

  // Returns what all the ranks can hold.
  Capacity capacity() const { return capacity_; }

  // Checks that every rank is about to prepare the same thing, which `fingerprint` identifies. Rank
  // 0 throws if one is not. It does nothing if there are no other ranks.
  void agree(const std::string& fingerprint);

  // Prepares a database of `stripes` stripes, and returns once it is loaded. Scans of other
  // databases get half of each device's time meanwhile. The workloads live as long as the result is
  // held. `cache` is the prefix of their cache files' paths, or empty for no cache. Once
  // `is_replaced` is set, its tiles give way to those of other databases. Throws what
  // `prepare` throws, or OverBudget if a scan would not fit in memory.
  std::shared_ptr<PreparedDatabase> add(const Preparer& prepare, size_t stripes,
                                        const std::filesystem::path& cache = {},
                                        const ReplacedFlag& is_replaced = nullptr);

  // Adds a database, but leaves each device's workload to be made by its first scan. It is for
  // workloads that take no time to prepare. It gathers no metadata, and needs a single rank.
  std::shared_ptr<PreparedDatabase> add_unprepared(const Preparer& prepare, size_t stripes) const;

  // Makes every preparation, running or future, throw kUnavailable at its next yield.
  void stop_preparing();

  // These return the limit on what clients' messages hold, and the memory that they should be in.
  QueueLimit& queue() const { return *queue_; }
  MessagePool& pool() const { return *pool_; }

  // Queues the queries of one flow together, so that they share scans where they can. Returns at
  // once, with a job for each query in order. Dropping a job withdraws its query.
  Jobs submit(const std::shared_ptr<PreparedDatabase>& prepared, std::span<const Query> queries,
              const Flow& flow = {}, Priority priority = Priority::kQuery);

  // Waits until this process's devices are between steps, and locks them.
  DeviceLock lock_devices();

  // Describes the first device.
  DeviceInfo device_info() const { return schedulers_[0]->status().device; }

  // Returns the first device's total time in the scans of queries, including the copies of queries
  // and answers from and to host memory.
  double busy_seconds() const { return schedulers_[0]->status().busy_seconds; }

  // Returns where the tiles of all ranks are kept.
  Placement placement() const;

  // Returns the bytes that count against the queue's limit.
  uint64_t queued_bytes() const { return queue_->bytes(); }

  // Returns how many queries wait for a scan in this process, counting one for each stripe.
  size_t queued_stripes() const;

  // Returns, for each mean batch size, how many cycles of a scan have had it in this process.
  std::map<size_t, uint64_t> batch_sizes() const;

 private:
  std::shared_ptr<QueueLimit> queue_;
  std::shared_ptr<MessagePool> pool_;
  uint64_t memory_;
  uint64_t gpu_memory_ = 0;
  Capacity capacity_;
  OtherRanks* other_ranks_;
  size_t first_device_ = 0;  // the index of this process's first, among all ranks' devices
  size_t devices_ = 0;

  std::vector<std::unique_ptr<DeviceScheduler>> schedulers_;
};

}  // namespace blindfetch
