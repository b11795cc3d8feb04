// One call to a server, with a deadline for each step.
#pragma once

#include <grpcpp/completion_queue.h>

#include "client/grpc/endpoint.h"

namespace blindfetch {

// Blocking steps of one of gRPC's asynchronous calls, which alone can time out a step at a time.
// Whatever a step uses must outlive this.
template <class Stream>
class Call {
 public:
  Call(Endpoint& endpoint, std::chrono::milliseconds timeout)
      : endpoint(endpoint),
        timeout_(timeout),
        watched_(endpoint.start(context, Endpoint::Clock::time_point::max())) {}
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  ~Call() {
    context.TryCancel();
    queue.Shutdown();
    void* tag = nullptr;
    for (bool ok = false; queue.Next(&tag, &ok);) {
    }
  }

  // Whether the step that was just started succeeded. Waits add up until `renew`.
  bool await() {
    void* tag = nullptr;
    bool ok = false;
    const auto start = Endpoint::Clock::now();
    if (queue.AsyncNext(&tag, &ok, start + timeout_ - waited_) !=
        grpc::CompletionQueue::GOT_EVENT) {
      fail(ErrorKind::kUnavailable, endpoint.name(), " has been silent, or nearly, for ",
           std::chrono::duration<double>(timeout_).count(), " s; try again");
    }
    waited_ += Endpoint::Clock::now() - start;
    return ok;
  }

  void renew() { waited_ = {}; }
  void note_received(size_t bytes, bool ends_message) {
    if (progress_.add(bytes, ends_message)) renew();
  }
  void wait_longer(std::chrono::seconds more) { timeout_ += more; }

  Endpoint& endpoint;
  grpc::CompletionQueue queue;
  grpc::ClientContext context;
  std::unique_ptr<Stream> stream;

 private:
  std::chrono::milliseconds timeout_;
  Endpoint::Clock::duration waited_{};
  ProgressTracker progress_;
  std::shared_ptr<void> watched_;
};

}  // namespace blindfetch
