#include "host/batcher.h"

#include <utility>

#include "host/memory.h"

namespace blindfetch {
namespace {

// Those that work. If none does, the one that `fallback` makes, which is then used up.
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

Batcher::Batcher(const DeviceChoice& choice, const Events& events, const HostLimits& limits)
    : most_queued_bytes_(limits.queue),
      memory_(limits.memory.value_or(available_memory() / 5 * 4)) {
  DeviceFactory fallback = choice.fallback;
  std::vector<std::unique_ptr<Device>> devices = open_devices(choice, fallback, events);
  const size_t count = devices.size();
  for (size_t i = 0; i < count; ++i) {
    gpu_memory_ += std::min(devices[i]->info().own_memory, limits.gpu_memory.value_or(UINT64_MAX));
    engines_.push_back(std::make_unique<Engine>(
        std::move(devices[i]),
        Engine::Options{i, count, memory_ / count, limits.gpu_memory, fallback, events}));
  }
  if (gpu_memory_ > 0) keep_freed_memory();
}

std::shared_ptr<Batcher::Lane> Batcher::add(const Preparer& prepare, size_t stripes,
                                            const std::filesystem::path& cache) {
  std::shared_ptr<Lane> lane = add_unprepared(prepare, stripes);
  for (const auto& share : *lane) share->cache = cache;
  std::vector<std::future<void>> others;
  for (size_t i = 1; i < lane->size(); ++i) {
    others.push_back(std::async(std::launch::async, &Engine::add, engines_[i].get(), (*lane)[i]));
  }
  engines_[0]->add(lane->at(0));
  for (std::future<void>& other : others) other.get();
  return lane;
}

std::shared_ptr<Batcher::Lane> Batcher::add_unprepared(const Preparer& prepare,
                                                       size_t stripes) const {
  auto lane = std::make_shared<Lane>(std::min(stripes, devices()));
  for (auto& share : *lane) share = std::make_shared<Share>(Share{prepare});
  return lane;
}

void Batcher::stop_preparing() {
  for (const auto& engine : engines_) engine->stop_preparing();
}

std::shared_ptr<Request> Batcher::admit(Bytes message, std::shared_ptr<const Bytes> keys,
                                        uint64_t answer_bytes) {
  const uint64_t bytes = message.size() + answer_bytes;
  const auto release = [bytes, total = queued_bytes_](Request* request) {
    delete request;
    *total -= bytes;
  };
  auto* held = new Request{std::move(message), std::move(keys)};
  const uint64_t before = queued_bytes_->fetch_add(bytes);
  std::shared_ptr<Request> request(held, release);
  if (before > 0 && before + bytes > most_queued_bytes_) throw QueueFull();
  return request;
}

std::vector<Batcher::Ticket> Batcher::submit(const std::shared_ptr<Lane>& lane,
                                             std::span<const Query> queries, Priority priority) {
  std::vector<Ticket> tickets;
  std::vector<std::list<std::weak_ptr<Job>>> jobs(devices());
  for (const Query& query : queries) {
    const size_t device = query.stripe % devices();
    const auto job =
        std::make_shared<Job>(Job{lane->at(device), query.stripe / devices(), query, {}});
    tickets.push_back({job->answer.get_future(), job});
    jobs[device].push_back(job);
  }
  for (size_t i = 0; i < devices(); ++i) {
    if (!jobs[i].empty()) engines_[i]->submit(std::move(jobs[i]), priority);
  }
  return tickets;
}

Batcher::Lease Batcher::lease() {
  std::vector<std::unique_lock<std::mutex>> locks;
  locks.reserve(devices());
  for (const auto& engine : engines_) locks.push_back(engine->lock_device());
  return {std::move(locks), engines_[0]->device()};
}

Placement Batcher::placement() const {
  Placement total;
  for (const auto& engine : engines_) {
    const Placement one = engine->status().placement;
    total = {total.gpu + one.gpu, total.ram + one.ram, total.disk + one.disk};
  }
  return total;
}

std::map<size_t, uint64_t> Batcher::batch_sizes() const {
  std::map<size_t, uint64_t> total;
  for (const auto& engine : engines_) {
    for (const auto& [size, laps] : engine->status().batch_sizes) total[size] += laps;
  }
  return total;
}

}  // namespace blindfetch
