// What the Fetch, Catalog and Evaluate calls share: how one is accepted, admitted, timed and ended.
#pragma once

#include <grpcpp/server_context.h>

#include "server/event_loop.h"
#include "server/grpc_service.h"

namespace blindfetch {

// A call of the service that may take long, from before it is accepted. Every failure, whoever
// causes it, becomes its outcome, and the call finishes with that once no write is pending.
class StreamCall : public EventLoop::Call {
 protected:
  using Clock = EventLoop::Clock;

  // `method` names it in the metrics, and must be a string literal. `methods` must outlive it.
  StreamCall(GrpcService& methods, const char* method)
      : methods_(methods),
        service_(methods.service()),
        patience_(service_.limits().idle),
        method_(method) {}

  // Sets the outcome, unless it has one.
  void end_with(const grpc::Status& status);

  // Returns the tag for a write that also finishes the call, with OK.
  void* begin_last_write() {
    has_sent_status_ = true;
    return begin(Operation::kWrite);
  }

  // Starts the client's time limit afresh.
  void note_progress(Clock::time_point now) { waiting_since_ = now; }

  // Returns how long the call has waited on its client with no progress.
  Clock::duration waited(Clock::time_point now) const { return now - waiting_since_; }

  GrpcService& methods_;
  PirService& service_;
  grpc::ServerContext context_;
  Clock::duration patience_;  // with its client
  Flow flow_;
  uint64_t client_ = 0;  // as AdmissionController names it

 private:
  // Asks gRPC for the next call of this method.
  virtual void request(void* tag) = 0;
  // Returns another of this kind, to take its place in waiting to be accepted.
  virtual std::unique_ptr<StreamCall> successor() const = 0;
  // Takes the result of a read.
  virtual void on_read(bool /*ok*/) {}
  // Takes the end of a write.
  virtual void on_written() = 0;
  // Does what can be done now, while the call has no outcome. Returns whether it can go on only
  // when the client sends more. An exception becomes the outcome.
  virtual bool serve(Clock::time_point now) = 0;
  // Drops all its work and all that it knows of the client, as soon as the call has an outcome.
  virtual void release(const grpc::Status& outcome) = 0;
  // Throws away what the client sends, while the outcome waits behind a write. A client may read
  // nothing until it has sent all that it means to.
  virtual void discard_requests() {}
  // Has gRPC end the call.
  virtual void finish(const grpc::Status& status, void* tag) = 0;
  // Returns whether even a write that is under way must be given up.
  virtual bool is_out_of_time(Clock::time_point /*now*/) const { return false; }

  void start() final;
  void complete(Operation operation, bool ok) final;
  void advance(Clock::time_point now) final;
  void accept();

  const char* method_;
  Reservation place_;  // counts the stream as open
  std::optional<grpc::Status> outcome_;
  Clock::time_point waiting_since_;
  bool is_accepted_ = false;
  bool has_sent_status_ = false;
  bool is_closed_ = false;
};

}  // namespace blindfetch
