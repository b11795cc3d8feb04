#include "kernels/cuda/events.h"

#include <mutex>
#include <vector>

#include "kernels/cuda/resources.h"

namespace blindfetch::gpu {
namespace {

// This is twice what a Transfers holds at most, which leaves the rest for steps in flight.
constexpr size_t kFirstEvents = 128;

}  // namespace

// The events that are not in use. The pool and every handle share it.
class EventPool::Store {
 public:
  explicit Store(int ordinal) : ordinal_(ordinal) {}
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;

  ~Store() {
    const ScopedGpu selection(ordinal_);
    for (cudaEvent_t event : idle_) cudaEventDestroy(event);
  }

  // Creates events until `count` are idle.
  void fill(size_t count) {
    const std::scoped_lock lock(mutex_);
    while (idle_.size() < count) {
      idle_.reserve(++created_);  // so that `put_back` never allocates
      cudaEvent_t event = nullptr;
      check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming | cudaEventBlockingSync),
            "create an event");
      idle_.push_back(event);
    }
  }

  // Only one thread at a time takes events, so the one that `fill` leaves is still there.
  cudaEvent_t take() {
    fill(1);
    const std::scoped_lock lock(mutex_);
    cudaEvent_t event = idle_.back();
    idle_.pop_back();
    return event;
  }

  // The event need not have happened: recording it again does not affect a stream that is already
  // waiting for it.
  void put_back(cudaEvent_t event) {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(event);
  }

 private:
  int ordinal_;
  std::mutex mutex_;
  std::vector<cudaEvent_t> idle_;
  size_t created_ = 0;
};

EventPool::EventPool(int ordinal) : store_(std::make_shared<Store>(ordinal)) {
  select_gpu(ordinal);
  store_->fill(kFirstEvents);
}

Event EventPool::record(cudaStream_t stream) {
  Event event{{store_->take(), [store = store_](cudaEvent_t old) { store->put_back(old); }}};
  check(cudaEventRecord(handle_of(event), stream), "record an event");
  return event;
}

}  // namespace blindfetch::gpu
