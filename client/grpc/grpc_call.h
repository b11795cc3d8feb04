// Carrying one of the core's calls over gRPC, an asynchronous operation at a time.
#pragma once

#include <grpcpp/generic/generic_stub.h>

#include "client/core/network_clock.h"
#include "client/grpc/endpoint.h"

namespace blindfetch {

// Every method goes as a stream of bytes, so the client needs no generated stubs. Each operation's
// tag on the completion queue is this object, which must live until that tag has come back.
class GrpcCall {
 public:
  // Sends nothing until `start_operation`. The endpoint and the queue must outlive it.
  GrpcCall(Endpoint& endpoint, grpc::CompletionQueue& queue, NetworkClock& clock,
           std::shared_ptr<Call> call);
  GrpcCall(const GrpcCall&) = delete;
  GrpcCall& operator=(const GrpcCall&) = delete;
  ~GrpcCall() = default;

  // Returns whether this is open, and for that call.
  bool carries(const std::shared_ptr<Call>& call) const { return call_ && call_ == call; }

  // Starts what the call wants next, unless an operation is in progress. Returns true if the call
  // closes instead.
  bool start_operation();

  // Takes the outcome of the operation in progress, and passes it to the call.
  void complete(bool ok);

  // Hangs up. The call hears nothing more.
  void cancel();

  // Returns whether it has ended and has no operation in progress, so that it can be destroyed.
  bool is_over() const { return !call_ && pending_ == Operation::kNone; }

  // Counts time that was spent waiting for the operation in progress.
  void note_wait(TimePoint::duration waited);

  // Returns how much longer the server may stay silent.
  TimePoint::duration patience_left() const;

  // Fails the call if that time has run out.
  void fail_if_silent();

 private:
  enum class Operation : uint8_t { kNone, kWrite, kEndWrites, kRead, kFinish };

  void open();
  void write();
  void read();
  void take_response();
  void take_status();
  bool is_stream() const;
  std::chrono::milliseconds patience() const;

  Endpoint& endpoint_;
  grpc::CompletionQueue& queue_;
  NetworkClock& clock_;
  std::shared_ptr<Call> call_;  // null once it has ended or been cancelled
  Call::Method method_;
  Endpoint::Clock::time_point deadline_;

  std::unique_ptr<grpc::ClientContext> context_;
  std::unique_ptr<grpc::GenericClientAsyncReaderWriter> stream_;  // it lies in the context's memory
  Operation pending_ = Operation::kNone;
  grpc::ByteBuffer request_;
  grpc::ByteBuffer response_;
  grpc::Status status_;
  bool has_write_failed_ = false;
  int reconnects_left_ = 2;
  TimePoint::duration waited_{};  // since the server last made progress
};

}  // namespace blindfetch
