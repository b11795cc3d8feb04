// Waiting for work on another thread without holding a thread of one's own.
#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <utility>

namespace blindfetch {

// A function that "polls" takes a Waker and never blocks. If its result is not ready, it returns
// nothing, and calls the waker once it is worth polling again. Any thread may call a waker, even
// after its owner has gone or for no reason, so it must be quick and own all that it uses.
using Waker = std::function<void()>;

// A value or a failure, which one thread sets once and another takes once.
template <class Value>
class AsyncResult {
 public:
  // These set the result, and call the waker of the last `poll`.
  void set_value(Value value) {
    set([&] { value_ = std::move(value); });
  }
  void set_exception(std::exception_ptr failure) {
    set([&] { failure_ = std::move(failure); });
  }

  // Returns the value or throws the failure, if either has been set.
  std::optional<Value> poll(const Waker& wake) {
    const std::scoped_lock lock(mutex_);
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    if (!value_) wake_ = wake;
    return std::exchange(value_, std::nullopt);
  }

 private:
  template <class Assign>
  void set(Assign assign) {
    std::unique_lock lock(mutex_);
    assign();
    const Waker wake = std::exchange(wake_, nullptr);
    lock.unlock();
    if (wake) wake();
  }

  std::mutex mutex_;
  std::optional<Value> value_;
  std::exception_ptr failure_;
  Waker wake_;
};

// Calls poll(waker) until its result converts to true, sleeping in between, and returns that. Once
// `stop` is requested, it returns the last result as it is.
template <class Poll>
auto poll_until(Poll poll, const std::stop_token& stop) {
  struct Signal {
    std::mutex mutex;
    std::condition_variable_any changed;
    bool is_woken = false;
  };
  const auto signal = std::make_shared<Signal>();
  const Waker wake = [signal] {
    const std::scoped_lock lock(signal->mutex);
    signal->is_woken = true;
    signal->changed.notify_one();
  };
  for (;;) {
    auto result = poll(wake);
    if (result) return result;
    std::unique_lock lock(signal->mutex);
    if (!signal->changed.wait(lock, stop, [&] { return signal->is_woken; })) return result;
    signal->is_woken = false;
  }
}

// Blocks until poll(waker) returns an optional that has a value, and returns the value.
template <class Poll>
auto block_on(Poll poll) {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): nothing can stop it
  return *poll_until(std::move(poll), {});
}

}  // namespace blindfetch
