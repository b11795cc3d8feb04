#include "host/scheduler/batcher.h"

#include <future>
#include <utility>

#include "base/sizes.h"
#include "host/memory/system_memory.h"

namespace blindfetch {
namespace {

// Returns the devices that open. If none does, returns the one that `fallback` makes, and clears
// `fallback`.
std::vector<std::unique_ptr<Device>> open_devices(const DeviceChoice& choice,
                                                  DeviceFactory& fallback,
                                                  const HostEvents& events) {
  std::vector<std::unique_ptr<Device>> devices;
  std::vector<Error> failures;
  for (size_t i = 0; i <= choice.others.size(); ++i) {
    try {
      devices.push_back(i == 0 ? choice.first() : choice.others[i - 1]());
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kDevice) throw;
      if (!fallback && events.failed) events.failed(error);
      if (!fallback) throw;
      failures.emplace_back(error.kind(), concat("GPU ", i, ": ", error.what()));
    }
  }
  if (devices.empty()) {
    if (events.moved_to_fallback) events.moved_to_fallback(failures[0]);
    devices.push_back(std::exchange(fallback, nullptr)());
  } else if (events.warn) {
    for (const Error& failure : failures) events.warn(concat(failure.what(), "; leaving it out"));
  }
  return devices;
}

}  // namespace

Batcher::Batcher(const DeviceChoice& choice, const Events& events, const HostLimits& limits,
                 OtherRanks* other_ranks)
    : queue_(std::make_shared<QueueLimit>(limits.queue)), other_ranks_(other_ranks) {
  const RankPlace place = other_ranks != nullptr ? other_ranks->place() : RankPlace();
  memory_ = limits.memory.value_or(available_memory() / 5 * 4 / place.local_count);
  DeviceFactory fallback = choice.fallback;
  std::vector<std::unique_ptr<Device>> devices = open_devices(choice, fallback, events);
  const size_t count = devices.size();
  pool_ = std::make_shared<MessagePool>(devices[0]->pinned_allocator(), limits.queue / 2);
  first_device_ = place.rank * count;
  devices_ = place.count * count;
  for (size_t i = 0; i < count; ++i) {
    gpu_memory_ += std::min(devices[i]->info().own_memory, limits.gpu_memory.value_or(UINT64_MAX));
    schedulers_.push_back(std::make_unique<DeviceScheduler>(
        std::move(devices[i]),
        DeviceScheduler::Options{first_device_ + i, devices_, memory_ / count, limits.gpu_memory,
                                 fallback, events, pool_}));
  }
  if (gpu_memory_ > 0) keep_freed_memory();
  capacity_ = {memory_ + gpu_memory_, gpu_memory_};
  if (other_ranks != nullptr) {
    capacity_ = {other_ranks->sum(capacity_.all), other_ranks->sum(capacity_.on_gpus)};
  }
}

void Batcher::agree(const std::string& fingerprint) {
  if (other_ranks_ != nullptr) other_ranks_->agree(fingerprint);
}

std::shared_ptr<PreparedDatabase> Batcher::add(const Preparer& prepare, size_t stripes,
                                               const std::filesystem::path& cache,
                                               const ReplacedFlag& is_replaced) {
  std::shared_ptr<PreparedDatabase> prepared = add_unprepared(prepare, stripes);
  prepared->all_metadata.resize(stripes);
  const auto prepare_on = [&](size_t scheduler) {
    size_t stripe = first_device_ + scheduler;
    prepared->shards[scheduler]->cache = cache;
    prepared->shards[scheduler]->is_replaced = is_replaced;
    for (Bytes& metadata : schedulers_[scheduler]->add(prepared->shards[scheduler],
                                                       divide_up(stripes - stripe, devices_))) {
      prepared->all_metadata[stripe] = std::move(metadata);
      stripe += devices_;
    }
  };
  std::vector<std::future<void>> preparations;
  preparations.reserve(prepared->shards.size());
  for (size_t i = 0; i < prepared->shards.size(); ++i) {
    preparations.push_back(
        std::async(i == 0 ? std::launch::deferred : std::launch::async, prepare_on, i));
  }
  for (std::future<void>& preparation : preparations) preparation.get();
  if (other_ranks_ != nullptr) other_ranks_->join(prepared);
  return prepared;
}

std::shared_ptr<PreparedDatabase> Batcher::add_unprepared(const Preparer& prepare,
                                                          size_t stripes) const {
  auto prepared = std::make_shared<PreparedDatabase>();
  for (size_t i = 0; i < schedulers_.size() && first_device_ + i < stripes; ++i) {
    prepared->shards.push_back(std::make_shared<DeviceShard>(DeviceShard{prepare}));
  }
  return prepared;
}

void Batcher::stop_preparing() {
  for (const auto& scheduler : schedulers_) scheduler->stop_preparing();
}

Jobs Batcher::submit(const std::shared_ptr<PreparedDatabase>& prepared,
                     std::span<const Query> queries, const Flow& flow, Priority priority) {
  Jobs all;
  std::vector<Jobs> here(schedulers_.size());
  Jobs elsewhere;
  for (const Query& query : queries) {
    const size_t scheduler = (query.stripe % devices_) - first_device_;
    const bool is_here = scheduler < schedulers_.size();
    all.push_back(std::make_shared<Job>(is_here ? prepared->shards.at(scheduler) : nullptr,
                                        query.stripe / devices_, query));
    (is_here ? here[scheduler] : elsewhere).push_back(all.back());
  }
  if (!elsewhere.empty()) other_ranks_->submit(*prepared, elsewhere, flow, priority);
  for (size_t i = 0; i < schedulers_.size(); ++i) {
    if (!here[i].empty()) schedulers_[i]->submit(here[i], flow, priority);
  }
  return all;
}

Batcher::DeviceLock Batcher::lock_devices() {
  std::vector<std::unique_lock<std::mutex>> locks;
  locks.reserve(schedulers_.size());
  for (const auto& scheduler : schedulers_) locks.push_back(scheduler->lock_device());
  return {std::move(locks), schedulers_[0]->device()};
}

Placement Batcher::placement() const {
  Placement total = other_ranks_ != nullptr ? other_ranks_->placement() : Placement();
  for (const auto& scheduler : schedulers_) total += scheduler->status().placement;
  return total;
}

size_t Batcher::queued_stripes() const {
  size_t total = 0;
  for (const auto& scheduler : schedulers_) total += scheduler->status().waiting;
  return total;
}

std::map<size_t, uint64_t> Batcher::batch_sizes() const {
  std::map<size_t, uint64_t> total;
  for (const auto& scheduler : schedulers_) {
    for (const auto& [size, cycles] : scheduler->status().batch_sizes) total[size] += cycles;
  }
  return total;
}

}  // namespace blindfetch
