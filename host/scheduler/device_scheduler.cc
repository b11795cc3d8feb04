#include "host/scheduler/device_scheduler.h"

#include <algorithm>
#include <utility>

#include "base/stopwatch.h"
#include "host/memory/resident_tiles.h"

namespace blindfetch {
namespace {

constexpr std::chrono::milliseconds kReloadInterval(250);
constexpr std::chrono::seconds kPoolPatience(10);  // before unused message buffers are freed

// Thrown when a scan moved the work to the fallback during a preparation, which must start again.
class DeviceReplaced : public std::exception {};

// While one lives, this thread's scans run between the steps of a preparation or a load, which
// holds memory that it will give back.
class BetweenSteps {
 public:
  BetweenSteps() { ++depth(); }
  ~BetweenSteps() { --depth(); }
  BetweenSteps(const BetweenSteps&) = delete;
  BetweenSteps& operator=(const BetweenSteps&) = delete;

  static bool holds() { return depth() > 0; }

 private:
  static int& depth() {
    static thread_local int count = 0;
    return count;
  }
};

}  // namespace

DeviceScheduler::DeviceScheduler(std::unique_ptr<Device> device, Options options)
    : options_(std::move(options)) {
  use_device(std::move(device));
  worker_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
}

std::unique_lock<std::mutex> DeviceScheduler::lock_device() {
  ++wanting_device_;
  std::unique_lock lock(device_mutex_);
  --wanting_device_;
  wanting_device_.notify_one();
  await_all_steps();
  return lock;
}

std::vector<Bytes> DeviceScheduler::add(const std::shared_ptr<DeviceShard>& shard, size_t stripes) {
  const auto lock = lock_device();
  start_again(idle_, std::exchange(idle_.scans, {}));  // its memory may be needed
  wake();
  for (;;) {
    try {
      with_fallback([&] {
        const uint64_t before = memory_manager_->added();
        const Yield fair = fair_yield();
        // A preparation gives up rather than take the memory that earlier databases stream through.
        // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of std::function
        const uint64_t work = prepared(shard, [this, before, fair] {
                                require_room_to_stream(*memory_manager_, before);
                                fair();
                              }).least_work_bytes();
        load_resident_tiles(*memory_manager_, before, fair);
        require_room_to_stream(*memory_manager_, memory_manager_->added(), work);
      });
      update_placement();
      std::vector<Bytes> all_metadata(stripes);
      for (size_t i = 0; i < stripes; ++i) all_metadata[i] = shard->workload->metadata(i);
      return all_metadata;
    } catch (const DeviceReplaced&) {
      continue;
    }
  }
}

void DeviceScheduler::require_not_stopping() const {
  if (preparing_stopped_) fail(ErrorKind::kUnavailable, "the server is stopping");
}

// Returns a Yield that runs scans for as long as the preparation ran before it. Time that the scans
// do not use is not saved up.
Yield DeviceScheduler::fair_yield() {
  struct Account {
    Stopwatch since;
    double owed = 0;
  };
  // Copies of the function share one account.
  return [this, memory_manager = memory_manager_.get(), account = std::make_shared<Account>()] {
    require_not_stopping();
    const BetweenSteps between;
    account->owed += account->since.seconds();
    while (account->owed > 0 && memory_manager_.get() == memory_manager) {
      const Stopwatch step;
      account->owed = serve_queries() ? account->owed - step.seconds() : 0;
    }
    const Stopwatch last_steps;
    await_all_steps();
    account->owed -= last_steps.seconds();
    if (!queries_.scans.empty()) wake();  // for the worker to go on with
    if (memory_manager_.get() != memory_manager) throw DeviceReplaced();
    account->since = {};
  };
}

void DeviceScheduler::submit(const Jobs& jobs, const Flow& flow, Priority priority) {
  {
    const std::scoped_lock lock(queue_mutex_);
    (priority == Priority::kIdle ? idle_ : queries_).queue.push(jobs, flow);
  }
  wake();
}

void DeviceScheduler::wake() {
  {
    const std::scoped_lock lock(queue_mutex_);
    woken_ = true;
  }
  waking_.notify_one();
}

DeviceScheduler::Status DeviceScheduler::status() const {
  const std::scoped_lock lock(queue_mutex_);
  Status status = status_;
  status.waiting = queries_.queue.size();
  return status;
}

void DeviceScheduler::serve(const std::stop_token& stop) {
  for (auto next_look = std::chrono::steady_clock::now(); !stop.stop_requested();) {
    while (const int wanting = wanting_device_) wanting_device_.wait(wanting);
    {
      const std::scoped_lock lock(device_mutex_);
      if (std::chrono::steady_clock::now() >= next_look) {
        reload_if_changed();
        options_.pool->free_unused_since(next_look - kPoolPatience);
        next_look = std::chrono::steady_clock::now() + kReloadInterval;
      }
      if (serve_queries() || run_step(idle_)) continue;
    }
    std::unique_lock lock(queue_mutex_);
    waking_.wait_until(lock, stop, next_look, [&] { return woken_; });
    woken_ = false;
  }
  const std::scoped_lock lock(device_mutex_);
  memory_manager_->transfers().abandon();
}

// Gives the device a step of queries if one is due, or else waits for those that it has. Returns
// false if there was nothing to do.
bool DeviceScheduler::serve_queries() {
  if (pipeline_.is_due() && run_step(queries_)) return true;
  if (pipeline_.is_empty()) return false;
  await_step();
  return true;
}

// Waits on the pipeline, and delivers the answers of a step that has finished.
void DeviceScheduler::await_step() {
  std::optional<Pipeline::Entry> done;
  try {
    with_fallback([&] {
      if (!pipeline_.is_empty()) done = pipeline_.wait(memory_manager_->device());
    });
  } catch (...) {
    memory_manager_->transfers().abandon();
    for (const Pipeline::Entry& entry : pipeline_.take_all()) {
      for (const auto& job : entry.step.answered) {
        job->answer.set_exception(std::current_exception());
      }
    }
  }
  if (!done) return;
  Scan::Step& step = done->step;
  if (done->priority == Priority::kQuery) {
    const std::chrono::duration<double> busy = Pipeline::Clock::now() - done->start;
    const std::scoped_lock lock(queue_mutex_);
    status_.busy_seconds += busy.count();
    if (step.batch > 0) ++status_.batch_sizes[step.batch];
  }
  for (size_t i = 0; i < step.answered.size(); ++i) {
    step.answered[i]->answer.set_value(step.answers.take(i));
  }
}

void DeviceScheduler::await_all_steps() {
  while (!pipeline_.is_empty()) await_step();
}

// Advances the scan with the least clock by one step. If that fails, so do the scan's jobs. Returns
// false if there was nothing to do.
bool DeviceScheduler::run_step(RunQueue& run_queue) {
  auto scheduled = run_queue.scans.end();
  try {
    bool made_room = false;
    with_fallback([&] {
      scheduled = run_queue.scans.end();
      start_scans(run_queue);
      scheduled = std::ranges::min_element(run_queue.scans, {}, &ScheduledScan::clock);
      if (scheduled == run_queue.scans.end()) return;
      try {
        advance(run_queue, *scheduled);
      } catch (const OverBudget&) {
        made_room = make_room(run_queue, scheduled);
        if (!made_room) throw;
      }
    });
    if (made_room) return true;
    if (scheduled == run_queue.scans.end()) {
      run_queue.fitting = run_queue.most_scans;
      return false;
    }
    if (!scheduled->scan->is_empty()) return true;
  } catch (...) {
    const std::exception_ptr failure = std::current_exception();
    if (scheduled == run_queue.scans.end()) throw;
    const Jobs jobs =
        scheduled->scan ? scheduled->scan->jobs() : take_jobs(run_queue, *scheduled, SIZE_MAX);
    memory_manager_->transfers().abandon();
    for (const auto& job : jobs) job->answer.set_exception(failure);
  }
  run_queue.scans.erase(scheduled);
  return true;
}

// Requeues the jobs of a scan that ran out of memory, since a budget is only sure to hold one scan.
// It starts again once idle work has given up its memory, or else once another scan or a load has
// ended. Returns false if nothing else was using memory.
bool DeviceScheduler::make_room(RunQueue& run_queue, std::list<ScheduledScan>::iterator scheduled) {
  const bool idle_work_waits = &run_queue != &idle_ && !idle_.scans.empty();
  if (!idle_work_waits && run_queue.scans.size() == 1 && !BetweenSteps::holds()) return false;
  memory_manager_->transfers().abandon();
  std::list<ScheduledScan> ended;
  ended.splice(ended.end(), run_queue.scans, scheduled);
  start_again(run_queue, std::move(ended));
  if (idle_work_waits) {
    start_again(idle_, std::exchange(idle_.scans, {}));
  } else {
    run_queue.fitting = run_queue.scans.size();
    wake();  // if no scan is left, nothing else would wake the worker
  }
  return true;
}

// Destroys the scans, and puts their unanswered jobs back at the front of the queue.
void DeviceScheduler::start_again(RunQueue& run_queue, std::list<ScheduledScan> scans) {
  Jobs again;
  for (; !scans.empty(); scans.pop_front()) {
    if (scans.front().scan)
      std::ranges::move(scans.front().scan->jobs(), std::back_inserter(again));
  }
  const std::scoped_lock lock(queue_mutex_);
  run_queue.queue.push_front(again);
}

// Drops withdrawn jobs, and schedules a scan for each shard that has jobs, as far as the limit
// allows.
void DeviceScheduler::start_scans(RunQueue& run_queue) {
  Jobs seen;  // dropping a shard's last job may free it, which must not happen under the lock
  const std::scoped_lock lock(queue_mutex_);
  for (auto next = run_queue.queue.begin(); next != run_queue.queue.end();) {
    const FairQueue::Entry& entry = next->second;
    if (run_queue.scans.size() < run_queue.fitting && !run_queue.has_scan_of(entry.shard)) {
      if (const auto& job = seen.emplace_back(entry.job.lock())) {
        run_queue.scans.push_back({job->shard, job->stripe, run_queue.clock});
      }
    }
    next = entry.job.expired() ? run_queue.queue.erase(next) : std::next(next);
  }
}

bool DeviceScheduler::RunQueue::has_scan_of(const DeviceShard* shard) const {
  return std::ranges::any_of(scans, [&](const auto& scan) { return scan.shard.get() == shard; });
}

// Idle work takes a tile at a time, so that a query never waits for more of it.
void DeviceScheduler::advance(RunQueue& run_queue, ScheduledScan& scheduled) {
  if (!scheduled.scan) {
    Workload& workload = prepared(scheduled.shard, [this] { require_not_stopping(); });
    scheduled.scan =
        std::make_unique<Scan>(*memory_manager_, *options_.pool, workload, scheduled.stripe);
  }
  const Pipeline::Clock::time_point start = Pipeline::Clock::now();
  scheduled.scan->remove_finished();
  scheduled.scan->begin_queries(take_jobs(run_queue, scheduled, scheduled.scan->free_positions()));
  const Pipeline::Clock::duration to_come =
      pipeline_.add({scheduled.scan->step(run_queue.priority == Priority::kQuery), scheduled.shard,
                     run_queue.priority, start});
  scheduled.clock +=
      std::chrono::duration<double>(Pipeline::Clock::now() - start + to_come).count();
  run_queue.clock = scheduled.clock;
}

// Takes up to `most` jobs for the scan's stripe, in the queue's order. So that no job starves, a
// scan past its first cycle takes none from behind a job that waits for it to end: one for another
// stripe of its shard, or for a shard that has no scheduled scan.
Jobs DeviceScheduler::take_jobs(RunQueue& run_queue, const ScheduledScan& scheduled, size_t most) {
  const bool gives_way = scheduled.scan && !scheduled.scan->is_in_first_cycle();
  size_t backlog_allowed = scheduled.scan ? scheduled.scan->backlog_allowed() : most;
  Jobs jobs;
  const std::scoped_lock lock(queue_mutex_);
  for (auto next = run_queue.queue.begin(); next != run_queue.queue.end() && jobs.size() < most;) {
    const FairQueue::Entry& entry = next->second;
    const bool is_own_shard = entry.shard == scheduled.shard.get();
    const bool is_own_stripe = is_own_shard && entry.stripe == scheduled.stripe;
    if (is_own_stripe && (!entry.is_backlog || backlog_allowed > 0)) {
      if (auto job = entry.job.lock()) {
        jobs.push_back(std::move(job));
        backlog_allowed -= entry.is_backlog ? 1 : 0;
      }
      next = run_queue.queue.erase(next);
    } else if (gives_way && !is_own_stripe && !entry.job.expired() &&
               (is_own_shard || !run_queue.has_scan_of(entry.shard))) {
      break;
    } else {
      ++next;
    }
  }
  return jobs;
}

// Loads tiles into any memory that has become free, or that replaced versions hold.
void DeviceScheduler::reload_if_changed() {
  // Under load an empty idle scan may not run again for long, and would keep its database in
  // memory.
  std::erase_if(idle_.scans, [](const ScheduledScan& scheduled) {
    return scheduled.scan && scheduled.scan->is_empty();
  });
  if (queries_.scans.empty() && idle_.scans.empty()) memory_manager_->free_idle_batch_state();
  if (preparing_stopped_) return;
  try {
    with_fallback([&] { memory_manager_->demote_replaced(); });
    if (!memory_manager_->has_changed()) return;
    with_fallback([&] {
      memory_manager_->set_changed(false);
      // More may have been freed while it loaded.
      if (load_resident_tiles(*memory_manager_, 0, fair_yield()))
        memory_manager_->set_changed(true);
    });
  } catch (const DeviceReplaced&) {
    return;
  } catch (const std::exception& error) {
    if (!preparing_stopped_)
      memory_manager_->warn(concat("cannot load into memory: ", error.what()));
    memory_manager_->set_changed(false);
  }
  update_placement();
}

void DeviceScheduler::update_placement() {
  const Placement placement = memory_manager_->placement();
  const std::scoped_lock lock(queue_mutex_);
  status_.placement = placement;
}

// Switches to `device`. Active queries start again, and each workload is prepared again on demand.
void DeviceScheduler::use_device(std::unique_ptr<Device> device) {
  auto memory_manager = std::make_unique<MemoryManager>(std::move(device), options_.host_bytes,
                                                        options_.gpu_bytes, options_.events.warn);
  if (memory_manager_) memory_manager_->transfers().abandon();
  for (RunQueue* run_queue : {&queries_, &idle_})
    start_again(*run_queue, std::exchange(run_queue->scans, {}));
  for (std::deque<Pipeline::Entry> lost = pipeline_.take_all(); !lost.empty(); lost.pop_back()) {
    const Jobs& jobs = lost.back().step.answered;
    const std::scoped_lock lock(queue_mutex_);
    (lost.back().priority == Priority::kIdle ? idle_ : queries_).queue.push_front(jobs);
  }
  wake();
  for (const auto& held : std::exchange(shards_, {})) {
    if (const auto shard = held.lock()) shard->workload = nullptr;
  }
  if (memory_manager_) {
    for (BufferPool* pool : {&memory_manager_->host_buffers(), &memory_manager_->device_buffers(),
                             &memory_manager_->batch_state()}) {
      pool->trim();
    }
  }
  failed_memory_manager_ = std::exchange(memory_manager_, std::move(memory_manager));
  const std::scoped_lock lock(queue_mutex_);
  status_.device = memory_manager_->device().info();
}

// Runs `work`. If the device fails, moves to the fallback and runs it again there.
void DeviceScheduler::with_fallback(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kDevice) throw;
    if (!options_.fallback) {
      if (options_.events.failed) options_.events.failed(error);
      throw;
    }
    if (options_.events.moved_to_fallback) options_.events.moved_to_fallback(error);
    use_device(std::exchange(options_.fallback, nullptr)());
    with_fallback(work);
  }
}

Workload& DeviceScheduler::prepared(const std::shared_ptr<DeviceShard>& shard, const Yield& yield) {
  if (!shard->workload) {
    std::filesystem::path cache = shard->cache;
    if (!cache.empty()) {
      cache += concat('.', memory_manager_->device().info().kind,
                      options_.count > 1 ? concat('-', options_.index) : "", ".cache");
    }
    const uint64_t before = memory_manager_->added();
    shard->workload =
        shard->prepare({*memory_manager_, yield, cache, options_.index, options_.count});
    memory_manager_->set_replaced_flag(before, shard->is_replaced);
    std::erase_if(shards_, [](const auto& old) { return old.expired(); });
    shards_.push_back(shard);
  }
  return *shard->workload;
}

}  // namespace blindfetch
