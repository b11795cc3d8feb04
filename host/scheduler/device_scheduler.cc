#include "host/scheduler/device_scheduler.h"

#include <algorithm>
#include <utility>

#include "base/stopwatch.h"
#include "host/memory/resident_tiles.h"

namespace blindfetch {
namespace {

constexpr std::chrono::milliseconds kSettleInterval(250);

// A pass moved the work to the fallback in the middle of a preparation, which must start again.
class DeviceReplaced : public std::exception {};

// While one lives, this thread's passes run between the steps of a preparation or a load, which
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

Engine::Engine(std::unique_ptr<Device> device, Options options) : options_(std::move(options)) {
  use_device(std::move(device));
  worker_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
}

std::unique_lock<std::mutex> Engine::lock_device() {
  ++wanting_device_;
  std::unique_lock lock(device_mutex_);
  --wanting_device_;
  wanting_device_.notify_one();
  return lock;
}

std::vector<Bytes> Engine::add(const std::shared_ptr<Share>& share, size_t stripes) {
  const auto lock = lock_device();
  start_again(idle_, std::exchange(idle_.turns, {}));  // its memory may be needed
  wake();
  for (;;) {
    try {
      with_fallback([&] {
        const uint64_t before = store_->added();
        const Yield fair = fair_yield();
        // A preparation gives up rather than take the memory that earlier databases stream through.
        // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of std::function
        const uint64_t work = prepared(share, [this, before, fair] {
                                require_room_to_stream(*store_, before);
                                fair();
                              }).least_work_bytes();
        settle(*store_, before, fair);
        require_room_to_stream(*store_, store_->added(), work);
      });
      note_placement();
      std::vector<Bytes> notes(stripes);
      for (size_t i = 0; i < stripes; ++i) notes[i] = share->workload->note(i);
      return notes;
    } catch (const DeviceReplaced&) {
      continue;
    }
  }
}

void Engine::require_not_stopping() const {
  if (preparing_stopped_) fail(ErrorKind::kUnavailable, "the server is stopping");
}

// Passes get as much time as the preparation has had since they last wanted none.
Yield Engine::fair_yield() {
  struct Account {
    Stopwatch since;
    double owed = 0;
  };
  // Copies of the function share one account.
  return [this, store = store_.get(), account = std::make_shared<Account>()] {
    require_not_stopping();
    const BetweenSteps between;
    for (account->owed += account->since.seconds(); account->owed > 0;) {
      const Stopwatch step;
      account->owed = run_step(queries_) ? account->owed - step.seconds() : 0;
      if (!queries_.turns.empty() || store_.get() != store) wake();  // for the worker to go on with
      if (store_.get() != store) throw DeviceReplaced();
    }
    account->since = {};
  };
}

void Engine::submit(std::list<std::weak_ptr<Job>> jobs, Priority priority) {
  {
    const std::scoped_lock lock(queue_mutex_);
    auto& queue = (priority == Priority::kIdle ? idle_ : queries_).queue;
    queue.splice(queue.end(), jobs);
  }
  wake();
}

void Engine::wake() {
  {
    const std::scoped_lock lock(queue_mutex_);
    woken_ = true;
  }
  waking_.notify_one();
}

Engine::Status Engine::status() const {
  const std::scoped_lock lock(queue_mutex_);
  Status status = status_;
  status.waiting = queries_.queue.size();
  return status;
}

void Engine::serve(const std::stop_token& stop) {
  for (auto next_look = std::chrono::steady_clock::now(); !stop.stop_requested();) {
    while (const int wanting = wanting_device_) wanting_device_.wait(wanting);
    {
      const std::scoped_lock lock(device_mutex_);
      if (std::chrono::steady_clock::now() >= next_look) {
        settle_if_changed();
        next_look = std::chrono::steady_clock::now() + kSettleInterval;
      }
      if (run_step(queries_) || run_step(idle_)) continue;
    }
    std::unique_lock lock(queue_mutex_);
    waking_.wait_until(lock, stop, next_look, [&] { return woken_; });
    woken_ = false;
  }
}

// False if there was nothing to do.
bool Engine::run_step(Line& line) {
  auto turn = line.turns.end();
  try {
    bool made_room = false;
    with_fallback([&] {
      turn = line.turns.end();
      start_turns(line);
      turn = std::ranges::min_element(line.turns, {}, &Turn::clock);
      if (turn == line.turns.end()) return;
      try {
        advance(line, *turn);
      } catch (const OverBudget&) {
        made_room = make_room(line, turn);
        if (!made_room) throw;
      }
    });
    if (made_room) return true;
    if (turn == line.turns.end()) {
      line.fitting = line.most_turns;
      return false;
    }
    if (!turn->pass->is_empty()) return true;
  } catch (...) {
    const std::exception_ptr failure = std::current_exception();
    if (turn == line.turns.end()) throw;
    const Jobs jobs = turn->pass ? turn->pass->jobs() : take_jobs(line, *turn, SIZE_MAX);
    try {
      store_->device().wait();  // for copies from their queries
    } catch (const Error&) {    // NOLINT(bugprone-empty-catch): the first failure is the cause
    }
    for (const auto& job : jobs) job->answer.set_exception(failure);
    if (options_.events.answered) options_.events.answered();
  }
  line.turns.erase(turn);
  return true;
}

// A budget is sure to hold one pass. This one starts again, once idle work has given up its memory
// or else once another pass or a load has ended. False if it was alone.
bool Engine::make_room(Line& line, std::list<Turn>::iterator turn) {
  const bool idle_work_waits = &line != &idle_ && !idle_.turns.empty();
  if (!idle_work_waits && line.turns.size() == 1 && !BetweenSteps::holds()) return false;
  store_->device().wait();
  std::list<Turn> ended;
  ended.splice(ended.end(), line.turns, turn);
  start_again(line, std::move(ended));
  if (idle_work_waits) {
    start_again(idle_, std::exchange(idle_.turns, {}));
  } else {
    line.fitting = line.turns.size();
    wake();  // with no turn left, nothing else would
  }
  return true;
}

void Engine::start_again(Line& line, std::list<Turn> turns) {
  std::list<std::weak_ptr<Job>> again;
  for (; !turns.empty(); turns.pop_front()) {
    const Turn& turn = turns.front();
    for (const auto& job : turn.pass ? turn.pass->jobs() : Jobs()) again.push_back(job);
  }
  const std::scoped_lock lock(queue_mutex_);
  line.queue.splice(line.queue.begin(), again);
}

void Engine::start_turns(Line& line) {
  Jobs seen;  // a share may end with its last job, which must not happen under the lock
  const std::scoped_lock lock(queue_mutex_);
  for (auto next = line.queue.begin(); next != line.queue.end();) {
    const auto& job = seen.emplace_back(Job::if_wanted(*next));
    next = job ? std::next(next) : line.queue.erase(next);
    if (job && line.turns.size() < line.fitting &&
        std::ranges::count(line.turns, job->share, &Turn::share) == 0) {
      line.turns.push_back({job->share, job->stripe, line.clock});
    }
  }
}

void Engine::advance(Line& line, Turn& turn) {
  if (!turn.pass) {
    Workload& workload = prepared(turn.share, [this] { require_not_stopping(); });
    turn.pass = std::make_unique<Pass>(*store_, workload, turn.stripe);
  }
  const Stopwatch watch;
  turn.pass->clear_seats();
  turn.pass->board(take_jobs(line, turn, turn.pass->free_seats()));
  Pass::Outcome outcome = turn.pass->step();
  const double seconds = watch.seconds();
  line.clock = turn.clock += seconds;
  if (&line == &queries_) {
    const std::scoped_lock lock(queue_mutex_);
    status_.busy_seconds += seconds;
    if (outcome.batch > 0) ++status_.batch_sizes[outcome.batch];
  }
  for (size_t i = 0; i < outcome.jobs.size(); ++i) {
    outcome.jobs[i]->answer.set_value(std::move(outcome.answers[i]));
  }
  if (!outcome.jobs.empty() && options_.events.answered) options_.events.answered();
}

// Oldest first. After one lap, a pass takes nobody from behind a query that waits for it to end:
// one for another stripe, or for a share that has no turn.
Jobs Engine::take_jobs(Line& line, const Turn& turn, size_t most) {
  const bool gives_way = turn.pass && !turn.pass->is_in_first_lap();
  Jobs seen;
  Jobs jobs;
  const std::scoped_lock lock(queue_mutex_);
  for (auto next = line.queue.begin(); next != line.queue.end() && jobs.size() < most;) {
    const auto& job = seen.emplace_back(next->lock());
    if (job && job->share == turn.share && job->stripe == turn.stripe) {
      jobs.push_back(job);
      next = line.queue.erase(next);
      continue;
    }
    if (job && gives_way &&
        (job->share == turn.share ||
         std::ranges::count(line.turns, job->share, &Turn::share) == 0)) {
      break;
    }
    ++next;
  }
  return jobs;
}

void Engine::settle_if_changed() {
  // Under load it may not run again for long, and it keeps its version in memory.
  std::erase_if(idle_.turns, [](const Turn& turn) { return turn.pass && turn.pass->is_empty(); });
  if (queries_.turns.empty() && idle_.turns.empty()) store_->yield_idle_seats();
  if (preparing_stopped_ || !store_->has_changed()) return;
  try {
    with_fallback([&] {
      store_->set_changed(false);
      // More may have been freed while it loaded.
      if (settle(*store_, 0, fair_yield())) store_->set_changed(true);
    });
  } catch (const DeviceReplaced&) {
    return;
  } catch (const std::exception& error) {
    if (!preparing_stopped_) store_->warn(concat("cannot load into memory: ", error.what()));
    store_->set_changed(false);
  }
  note_placement();
}

void Engine::note_placement() {
  const Placement placement = store_->placement();
  const std::scoped_lock lock(queue_mutex_);
  status_.placement = placement;
}

// Queries in a pass start again.
void Engine::use_device(std::unique_ptr<Device> device) {
  auto store = std::make_unique<Store>(std::move(device), options_.host_bytes, options_.gpu_bytes,
                                       options_.events.warn);
  for (Line* line : {&queries_, &idle_}) start_again(*line, std::exchange(line->turns, {}));
  for (const auto& held : std::exchange(shares_, {})) {
    if (const auto share = held.lock()) share->workload = nullptr;
  }
  if (store_) {
    for (BufferPool* pool :
         {&store_->host_buffers(), &store_->device_buffers(), &store_->seats()}) {
      pool->trim();
    }
  }
  failed_store_ = std::exchange(store_, std::move(store));
  const std::scoped_lock lock(queue_mutex_);
  status_.device = store_->device().info();
}

void Engine::with_fallback(const std::function<void()>& work) {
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

Workload& Engine::prepared(const std::shared_ptr<Share>& share, const Yield& yield) {
  if (!share->workload) {
    std::filesystem::path cache = share->cache;
    if (!cache.empty()) {
      cache += concat('.', store_->device().info().kind,
                      options_.count > 1 ? concat('-', options_.index) : "", ".cache");
    }
    share->workload = share->prepare({*store_, yield, cache, options_.index, options_.count});
    std::erase_if(shares_, [](const auto& old) { return old.expired(); });
    shares_.push_back(share);
  }
  return *share->workload;
}

}  // namespace blindfetch
