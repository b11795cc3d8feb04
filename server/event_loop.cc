#include "server/event_loop.h"

#include <grpc/support/time.h>
#include <grpcpp/alarm.h>

#include <algorithm>

#include "base/thread_pool.h"

namespace blindfetch {

// The rest of the processors are for the devices' threads and the system's own networking.
size_t event_loop_count() { return std::clamp<size_t>(available_threads() / 2, 2, 16); }

// The ids of the calls that other threads have woken. A batch's many wakings share one alarm.
class EventLoop::Mailbox {
 public:
  explicit Mailbox(grpc::CompletionQueue* queue) : queue_(queue) {}

  void post(uint64_t id) {
    const std::scoped_lock lock(mutex_);
    if (!alarm_) return;
    if (ids_.empty()) alarm_->Set(queue_, gpr_inf_past(GPR_CLOCK_MONOTONIC), this);
    ids_.push_back(id);
  }

  // Call it when the alarm has come, and only then.
  std::vector<uint64_t> take() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(ids_, {});
  }

  // Makes later posts do nothing.
  void close() {
    const std::scoped_lock lock(mutex_);
    alarm_ = nullptr;
  }

 private:
  std::mutex mutex_;
  grpc::CompletionQueue* queue_;
  std::unique_ptr<grpc::Alarm> alarm_ = std::make_unique<grpc::Alarm>();
  std::vector<uint64_t> ids_;
};

void* EventLoop::Call::tag_of(Operation operation) {
  return &(tags_.at(static_cast<size_t>(operation)) = {this, operation});
}

void* EventLoop::Call::begin(Operation operation) {
  pending_ |= bit_of(operation);
  return tag_of(operation);
}

EventLoop::EventLoop(std::unique_ptr<grpc::ServerCompletionQueue> queue,
                     std::function<void(EventLoop&)> start)
    : queue_(std::move(queue)),
      mailbox_(std::make_shared<Mailbox>(queue_.get())),
      thread_([this, start = std::move(start)](const std::stop_token& stop) {
        start(*this);
        run(stop);
      }) {}

EventLoop::~EventLoop() {
  thread_.request_stop();
  mailbox_->post(0);  // no call has this id
}

void EventLoop::add(std::unique_ptr<Call> call) {
  call->loop_ = this;
  call->id_ = ++calls_ever_;
  call->waker_ = [mailbox = mailbox_, id = call->id_] { mailbox->post(id); };
  calls_.emplace(calls_ever_, std::move(call)).first->second->start();
}

void EventLoop::run(const std::stop_token& stop) {
  const gpr_timespec tick = gpr_time_from_millis(kTick.count(), GPR_TIMESPAN);
  gpr_timespec deadline{};
  void* tag = nullptr;
  bool ok = false;
  for (Clock::time_point now = Clock::now(), next_tick = now;
       !calls_.empty() || !stop.stop_requested();) {
    std::vector<uint64_t> ids;
    if (now >= next_tick) {
      next_tick = now + kTick;
      deadline = gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC), tick);
      for (const auto& [id, call] : calls_) ids.push_back(id);
    } else if (queue_->AsyncNext(&tag, &ok, deadline) != grpc::CompletionQueue::GOT_EVENT) {
      tag = nullptr;
    } else if (tag == mailbox_.get()) {
      ids = mailbox_->take();
    } else {
      const auto [call, operation] = *static_cast<Call::Tag*>(tag);
      call->pending_ &= ~Call::bit_of(operation);
      call->complete(operation, ok);
      ids.push_back(call->id_);
    }
    now = Clock::now();
    for (const uint64_t id : ids) advance(id, now);
  }
  mailbox_->close();
  queue_->Shutdown();
  while (queue_->Next(&tag, &ok)) {
  }
}

void EventLoop::advance(uint64_t id, Clock::time_point now) {
  const auto found = calls_.find(id);
  if (found == calls_.end()) return;
  Call& call = *found->second;
  call.advance(now);
  if (call.pending_ == 0) calls_.erase(id);
}

}  // namespace blindfetch
