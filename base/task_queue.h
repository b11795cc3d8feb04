// A fixed number of threads for work that blocks or takes long.
#pragma once

#include <list>
#include <thread>
#include <vector>

#include "base/async_result.h"

namespace blindfetch {

// Starts its tasks oldest first. It is safe to use from several threads.
class TaskQueue {
 public:
  // Starts the threads. Destroying the queue waits for every task.
  explicit TaskQueue(size_t threads);

  // Queues a task, which must not throw.
  void post(std::function<void()> task) { push({std::move(task), std::nullopt}); }

  // Queues work(is_wanted), and returns its result or exception. Dropping that withdraws the work:
  // it does not start, or `is_wanted()` turns false.
  template <class Value, class Work>
  std::shared_ptr<AsyncResult<Value>> run(Work work) {
    auto result = std::make_shared<AsyncResult<Value>>();
    auto task = [work = std::move(work), wanted = std::weak_ptr(result)] {
      if (wanted.expired()) return;
      try {
        Value value = work([&] { return !wanted.expired(); });
        if (const auto held = wanted.lock()) held->set_value(std::move(value));
      } catch (...) {
        if (const auto held = wanted.lock()) held->set_exception(std::current_exception());
      }
    };
    push({std::move(task), result});
    return result;
  }

 private:
  struct Task {
    std::function<void()> work;
    std::optional<std::weak_ptr<void>> result;  // the task is withdrawn once this has expired
  };

  void push(Task task);
  void run_tasks(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::list<Task> tasks_;
  std::vector<std::jthread> threads_;  // last, so that they stop before the rest is destroyed
};

}  // namespace blindfetch
