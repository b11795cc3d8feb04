#include "base/task_queue.h"

namespace blindfetch {

TaskQueue::TaskQueue(size_t threads) {
  while (threads_.size() < threads) {
    threads_.emplace_back([this](const std::stop_token& stop) { run_tasks(stop); });
  }
}

// Withdrawn tasks go here too, or they could pile up while every thread is busy.
void TaskQueue::push(Task task) {
  std::list<Task> withdrawn;  // outlasts the lock
  const std::scoped_lock lock(mutex_);
  for (auto next = tasks_.begin(); next != tasks_.end();) {
    const auto one = next++;
    const auto& result = one->result;
    if (result && result->expired()) withdrawn.splice(withdrawn.end(), tasks_, one);
  }
  tasks_.push_back(std::move(task));
  posted_.notify_one();
}

void TaskQueue::run_tasks(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (posted_.wait(lock, stop, [&] { return !tasks_.empty(); })) {
    std::function<void()> task = std::move(tasks_.front().work);
    tasks_.pop_front();
    lock.unlock();
    std::exchange(task, nullptr)();  // what it holds may take long to free
    lock.lock();
  }
}

}  // namespace blindfetch
