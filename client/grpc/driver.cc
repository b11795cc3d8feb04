#include "client/grpc/driver.h"

#include <algorithm>
#include <list>

#include "client/grpc/grpc_call.h"

namespace blindfetch {
namespace {

// The calls of one task, on one completion queue.
class EventLoop {
 public:
  EventLoop(std::span<Endpoint> endpoints, NetworkClock& clock)
      : endpoints_(endpoints), clock_(clock), current_(endpoints.size()) {}
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;

  // gRPC may use a call's memory until the queue has given back its last operation.
  ~EventLoop() {
    for (GrpcCall& call : calls_) call.cancel();
    queue_.Shutdown();
    void* tag = nullptr;
    for (bool ok = false; queue_.Next(&tag, &ok);) {
    }
  }

  void run(Task& task) {
    while (!task.advance()) {
      if (!start_operations(task)) wait(task.wake_time());
    }
  }

 private:
  // Returns whether a call has ended, so that the task has more to do at once.
  bool start_operations(const Task& task) {
    for (size_t party = 0; party < endpoints_.size(); ++party) {
      std::shared_ptr<Call> call = task.call(party);
      if (call == current_[party]) continue;
      for (GrpcCall& old : calls_) {
        if (old.carries(current_[party])) old.cancel();
      }
      if (call && call->needs_new_connection) endpoints_[party].disconnect();
      if (call) calls_.emplace_back(endpoints_[party], queue_, clock_, call);
      current_[party] = std::move(call);
    }
    bool has_news = false;
    for (GrpcCall& call : calls_) has_news |= call.start_operation();
    calls_.remove_if([](const GrpcCall& call) { return call.is_over(); });
    return has_news;
  }

  // Until an operation completes, a server has been silent for too long, or the task's time comes.
  // Only time in here counts as a server's silence, and not the time that the task computes.
  void wait(std::optional<TimePoint> wake_time) {
    const TimePoint start = clock_.now();
    TimePoint::duration longest = wake_time ? *wake_time - start : std::chrono::hours(1);
    for (const GrpcCall& call : calls_) longest = std::min(longest, call.patience_left());
    void* tag = nullptr;
    bool ok = false;
    const bool has_event = queue_.AsyncNext(&tag, &ok, Endpoint::Clock::now() + longest) ==
                           grpc::CompletionQueue::GOT_EVENT;
    const TimePoint::duration waited = clock_.now() - start;
    for (GrpcCall& call : calls_) call.note_wait(waited);
    if (has_event) static_cast<GrpcCall*>(tag)->complete(ok);
    for (GrpcCall& call : calls_) call.fail_if_silent();
  }

  std::span<Endpoint> endpoints_;
  NetworkClock& clock_;
  grpc::CompletionQueue queue_;
  std::vector<std::shared_ptr<Call>> current_;  // each party's, whether or not it has ended
  std::list<GrpcCall> calls_;                   // with cancelled ones whose operation is not back
};

class GrpcDriver final : public Driver {
 public:
  explicit GrpcDriver(std::vector<Endpoint> endpoints) : endpoints_(std::move(endpoints)) {}

  std::vector<std::string> names() const override {
    std::vector<std::string> all;
    all.reserve(endpoints_.size());
    for (const Endpoint& endpoint : endpoints_) all.push_back(endpoint.name());
    return all;
  }

  TimePoint now() const override { return clock_.now(); }

  void run(Task& task) override {
    for (Endpoint& endpoint : endpoints_) endpoint.start_timeout();
    EventLoop(endpoints_, clock_).run(task);
  }

  void disconnect() override {
    for (Endpoint& endpoint : endpoints_) endpoint.disconnect();
  }

 private:
  std::vector<Endpoint> endpoints_;
  NetworkClock clock_;
};

}  // namespace

std::unique_ptr<Driver> make_grpc_driver(std::span<const std::string> servers,
                                         const ConnectionOptions& options) {
  return make_grpc_drivers(servers, options)();
}

DriverFactory make_grpc_drivers(std::span<const std::string> servers,
                                const ConnectionOptions& options) {
  return [endpoints = make_endpoints(servers, options)] {
    return std::make_unique<GrpcDriver>(endpoints);
  };
}

}  // namespace blindfetch
