#include "host/batcher.h"

#include <utility>

namespace blindfetch {

class Batcher::Lane {
 public:
  Preparer prepare;
  std::unique_ptr<Workload> workload;
};

struct Batcher::Job {
  std::shared_ptr<Lane> lane;
  Query query;
  std::promise<Bytes> answer;
};

Batcher::Batcher(DeviceChoice choice, Events events)
    : events_(std::move(events)), fallback_(std::move(choice.fallback)) {
  with_fallback([&] {
    if (!device_) use_device(choice.first());
  });
  worker_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
}

std::shared_ptr<Batcher::Lane> Batcher::add(Preparer prepare) {
  auto lane = std::make_shared<Lane>();
  lane->prepare = std::move(prepare);
  const std::scoped_lock lock(device_mutex_);
  std::erase_if(lanes_, [](const auto& old) { return old.expired(); });
  lanes_.push_back(lane);
  with_fallback([&] {
    for (const auto& held : lanes_) {
      if (const auto one = held.lock()) prepared(*one);
    }
  });
  return lane;
}

std::vector<Batcher::Ticket> Batcher::submit(const std::shared_ptr<Lane>& lane,
                                             std::span<const Query> queries) {
  std::vector<Ticket> tickets;
  std::list<std::weak_ptr<Job>> jobs;
  for (const Query& query : queries) {
    const auto job = std::make_shared<Job>(Job{lane, query, {}});
    tickets.push_back({job->answer.get_future(), job});
    jobs.push_back(job);
  }
  {
    const std::scoped_lock lock(queue_mutex_);
    queue_.splice(queue_.end(), jobs);
  }
  queued_.notify_one();
  return tickets;
}

Batcher::Lease Batcher::lease() { return {std::unique_lock(device_mutex_), *device_}; }

DeviceInfo Batcher::device_info() const {
  const std::scoped_lock lock(queue_mutex_);
  return info_;
}

void Batcher::serve(const std::stop_token& stop) {
  std::unique_lock lock(queue_mutex_);
  while (queued_.wait(lock, stop, [&] { return !queue_.empty(); })) {
    lock.unlock();
    run_pass();
    lock.lock();
  }
}

void Batcher::run_pass() {
  // The batch is chosen only once the device is free, so it takes in all who came meanwhile.
  const std::scoped_lock lock(device_mutex_);
  Batch batch;
  for (const std::scoped_lock queue_lock(queue_mutex_); batch.empty(); queue_.pop_front()) {
    if (queue_.empty()) return;
    if (auto oldest = queue_.front().lock()) batch.push_back(std::move(oldest));
  }
  Lane& lane = *batch[0]->lane;
  std::vector<Bytes> answers;
  try {
    with_fallback([&] {
      Workload& workload = prepared(lane);
      const size_t room = workload.max_batch() - std::min(workload.max_batch(), batch.size());
      for (auto& job : take_batch(*batch[0], room)) batch.push_back(std::move(job));
      std::vector<Query> queries;
      queries.reserve(batch.size());
      for (const auto& job : batch) queries.push_back(job->query);
      answers = workload.run(batch[0]->query.stripe, queries);
    });
  } catch (...) {
    for (const auto& job : batch) job->answer.set_exception(std::current_exception());
    return;
  }
  for (size_t i = 0; i < batch.size(); ++i) batch[i]->answer.set_value(std::move(answers[i]));
}

Batcher::Batch Batcher::take_batch(const Job& oldest, size_t limit) {
  const std::scoped_lock lock(queue_mutex_);
  Batch batch;
  for (auto next = queue_.begin(); next != queue_.end() && batch.size() < limit;) {
    auto job = next->lock();
    if (job && (job->lane != oldest.lane || job->query.stripe != oldest.query.stripe)) {
      ++next;
      continue;
    }
    if (job) batch.push_back(std::move(job));
    next = queue_.erase(next);
  }
  return batch;
}

void Batcher::use_device(std::unique_ptr<Device> device) {
  for (const auto& held : lanes_) {
    if (const auto lane = held.lock()) lane->workload = nullptr;
  }
  device_ = std::move(device);
  const std::scoped_lock lock(queue_mutex_);
  info_ = device_->info();
}

void Batcher::with_fallback(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kDevice) throw;
    if (!fallback_) {
      if (events_.failed) events_.failed(error);
      throw;
    }
    if (events_.moved_to_fallback) events_.moved_to_fallback(error);
    use_device(std::exchange(fallback_, nullptr)());
    with_fallback(work);
  }
}

Workload& Batcher::prepared(Lane& lane) {
  if (!lane.workload) lane.workload = lane.prepare(*device_);
  return *lane.workload;
}

}  // namespace blindfetch
