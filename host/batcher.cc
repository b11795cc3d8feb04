#include "host/batcher.h"

#include <utility>

#include "base/stopwatch.h"

namespace blindfetch {
namespace {

// A pass moved the work to the fallback in the middle of a preparation, which must start again.
class DeviceReplaced : public std::exception {};

}  // namespace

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

Batcher::Batcher(DeviceChoice choice, Events events, uint64_t most_queued_bytes)
    : events_(std::move(events)),
      most_queued_bytes_(most_queued_bytes),
      fallback_(std::move(choice.fallback)) {
  with_fallback([&] {
    if (!device_) use_device(choice.first());
  });
  worker_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
}

std::shared_ptr<Batcher::Lane> Batcher::add(Preparer prepare) {
  auto lane = std::make_shared<Lane>();
  lane->prepare = std::move(prepare);
  const std::scoped_lock one_at_a_time(add_mutex_);
  wants_device_ = true;
  const std::scoped_lock lock(device_mutex_);
  wants_device_ = false;
  wants_device_.notify_one();
  std::erase_if(lanes_, [](const auto& old) { return old.expired(); });
  lanes_.push_back(lane);
  for (;;) {
    try {
      with_fallback([&] { prepared(*lane, fair_yield()); });
      return lane;
    } catch (const DeviceReplaced&) {
      continue;
    }
  }
}

// Passes get as much time as the preparation has had since they last wanted none.
Yield Batcher::fair_yield() {
  return [this, device = device_.get(), step = Stopwatch(), owed = 0.0]() mutable {
    if (preparing_stopped_) fail(ErrorKind::kUnavailable, "the server is stopping");
    for (owed += step.seconds(); owed > 0;) {
      const Stopwatch pass;
      owed = run_pass() ? owed - pass.seconds() : 0;
      if (device_.get() != device) throw DeviceReplaced();
    }
    step = {};
  };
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

std::map<size_t, uint64_t> Batcher::batch_sizes() const {
  const std::scoped_lock lock(queue_mutex_);
  return batch_sizes_;
}

void Batcher::serve(const std::stop_token& stop) {
  std::unique_lock lock(queue_mutex_);
  while (queued_.wait(lock, stop, [&] { return !queue_.empty(); })) {
    lock.unlock();
    wants_device_.wait(true);
    {
      // The batch is chosen only once the device is free, so it takes in all who came meanwhile.
      const std::scoped_lock device_lock(device_mutex_);
      run_pass();
    }
    lock.lock();
  }
}

// False if no query was waiting.
bool Batcher::run_pass() {
  Batch batch;
  take_jobs(batch, 1);
  if (batch.empty()) return false;
  std::vector<Bytes> answers;
  try {
    with_fallback([&] {
      Workload& workload = prepared(*batch[0]->lane, [] {});
      take_jobs(batch, workload.max_batch());
      std::vector<Query> queries;
      queries.reserve(batch.size());
      for (const auto& job : batch) queries.push_back(job->query);
      answers = workload.run(queries[0].stripe, queries);
    });
  } catch (...) {
    for (const auto& job : batch) job->answer.set_exception(std::current_exception());
    return true;
  }
  {
    const std::scoped_lock lock(queue_mutex_);
    ++batch_sizes_[batch.size()];
  }
  for (size_t i = 0; i < batch.size(); ++i) batch[i]->answer.set_value(std::move(answers[i]));
  return true;
}

// Fills `batch` to `size`, oldest first, with queries for the same stripe of the same lane.
void Batcher::take_jobs(Batch& batch, size_t size) {
  const std::scoped_lock lock(queue_mutex_);
  for (auto next = queue_.begin(); next != queue_.end() && batch.size() < size;) {
    auto job = next->lock();
    if (job && job->query.request->cancelled) {
      job->answer.set_exception(std::make_exception_ptr(QueryCancelled()));
    } else if (job) {
      if (!batch.empty() &&
          (job->lane != batch[0]->lane || job->query.stripe != batch[0]->query.stripe)) {
        ++next;
        continue;
      }
      batch.push_back(std::move(job));
    }
    next = queue_.erase(next);
  }
}

void Batcher::use_device(std::unique_ptr<Device> device) {
  for (const auto& held : lanes_) {
    if (const auto lane = held.lock()) lane->workload = nullptr;
  }
  failed_device_ = std::exchange(device_, std::move(device));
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

Workload& Batcher::prepared(Lane& lane, const Yield& yield) {
  if (!lane.workload) lane.workload = lane.prepare(*device_, yield);
  return *lane.workload;
}

}  // namespace blindfetch
