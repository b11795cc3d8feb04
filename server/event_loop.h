// One thread that serves many gRPC calls.
#pragma once

#include <grpcpp/completion_queue.h>

#include <array>
#include <chrono>
#include <thread>
#include <unordered_map>

#include "base/async_result.h"

namespace blindfetch {

// Returns how many event loops a server should have on this machine.
size_t event_loop_count();

// Owns a completion queue and the calls on it. Only its own thread touches a call, so calls need no
// lock, and none may block.
class EventLoop {
 public:
  using Clock = std::chrono::steady_clock;

  // How often every call is advanced, so that it can keep its time limits.
  static constexpr std::chrono::milliseconds kTick{100};

  // One gRPC call, as a state machine. It is destroyed once it has no operation pending.
  class Call {
   public:
    enum class Operation : uint8_t { kAccept, kRead, kWrite, kFinish, kDone };

    Call() = default;
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    virtual ~Call() = default;

   protected:
    // These return an operation's tag. `begin` also marks it as pending, as one of each may be.
    void* tag_of(Operation operation);
    void* begin(Operation operation);
    bool is_pending(Operation operation) const { return (pending_ & bit_of(operation)) != 0; }

    // These return the call's loop, and a waker that has it advanced.
    EventLoop& loop() const { return *loop_; }
    const Waker& waker() const { return waker_; }

   private:
    friend EventLoop;

    struct Tag {
      Call* call;
      Operation operation;
    };

    static unsigned bit_of(Operation operation) { return 1U << static_cast<unsigned>(operation); }

    // Starts the first operation.
    virtual void start() = 0;
    // Takes an operation's result. `advance` follows.
    virtual void complete(Operation operation, bool ok) = 0;
    // Does whatever can be done now. It is also called when woken, and at every tick.
    virtual void advance(Clock::time_point /*now*/) {}

    EventLoop* loop_ = nullptr;
    uint64_t id_ = 0;
    Waker waker_;
    unsigned pending_ = 0;
    std::array<Tag, 5> tags_{};
  };

  // Starts the thread, which first calls `start`. The queue's server must have been built.
  EventLoop(std::unique_ptr<grpc::ServerCompletionQueue> queue,
            std::function<void(EventLoop&)> start);

  // Waits for the last call to end, so the server must have been shut down.
  ~EventLoop();

  // Returns the queue for the operations of this loop's calls.
  grpc::ServerCompletionQueue* queue() const { return queue_.get(); }

  // Takes over a call, and starts it. Only the loop's own thread may call this.
  void add(std::unique_ptr<Call> call);

 private:
  class Mailbox;

  void run(const std::stop_token& stop);
  void advance(uint64_t id, Clock::time_point now);

  std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  std::shared_ptr<Mailbox> mailbox_;
  std::unordered_map<uint64_t, std::unique_ptr<Call>> calls_;
  uint64_t calls_ever_ = 0;
  std::jthread thread_;  // last, so that it ends before the rest is destroyed
};

}  // namespace blindfetch
