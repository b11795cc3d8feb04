// A fixed set of threads that share out the iterations of one loop at a time.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <exception>
#include <filesystem>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace blindfetch {

// Returns how many processors this process may run on, and at most its cgroups' quota of them.
size_t available_threads();

// Returns how many threads suit one of `processes` that divide the machine and the quota evenly. It
// is at least 1. `root` is the folder that has /proc and /sys.
size_t share_of_threads(size_t processes, const std::filesystem::path& root = "/");

// Runs parallel loops. Only one call of `run` may be in progress, so a task must not call it.
class ThreadPool {
 public:
  // One iteration of a loop. `worker` is below size(), and no two tasks run with the same one at
  // once, so it can select scratch memory.
  using Task = std::function<void(size_t index, size_t worker)>;

  // Starts `threads` - 1 threads, since the caller of `run` works too.
  explicit ThreadPool(size_t threads);

  // Returns the number of threads, with the caller's.
  size_t size() const { return helpers_.size() + 1; }

  // Calls `task` for each index below `count`, and returns when all are done. If any throws, this
  // rethrows the first exception once no task is running.
  void run(size_t count, const Task& task);

 private:
  void help(const std::stop_token& stop, size_t worker);
  void take_tasks(size_t worker);

  std::mutex mutex_;
  std::condition_variable_any started_;
  std::condition_variable finished_;
  const Task* task_ = nullptr;
  size_t count_ = 0;
  size_t working_ = 0;
  std::atomic<size_t> next_ = 0;
  std::exception_ptr error_;
  std::vector<std::jthread> helpers_;  // last, so that they stop before the rest is destroyed
};

}  // namespace blindfetch
