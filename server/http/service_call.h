// What the calls of the look-up service over HTTP share: how one is admitted, timed and ended.
#pragma once

#include "server/http/connect.h"
#include "server/pir_service.h"

namespace blindfetch::http {

// How a call's messages are written.
enum class Codec : uint8_t { kUnaryProto, kUnaryJson, kStream };

// A call of the Connect protocol. It makes no response until it has the whole request, since
// browsers and proxies may not read one before. Every failure becomes its last part.
class ServiceCall : public Call {
 public:
  // What a call is made from. `method` names it in the metrics, and must be a string literal.
  struct Context {
    PirService& service;
    const RequestHead& head;
    const char* method;
    Codec codec;
    uint64_t most_body_bytes;
  };

  ServiceCall(const ServiceCall&) = delete;
  ServiceCall& operator=(const ServiceCall&) = delete;
  ~ServiceCall() override;

  bool wants_body() const final { return !has_whole_body_; }
  void take_body(ByteView bytes) final;
  void end_body() final;
  std::optional<ResponsePart> poll(Clock::time_point now, const Waker& wake) final;
  Clock::time_point deadline() const final { return std::min(progress_ + patience_, timeout_); }

 protected:
  // Admits the call, as one of the open streams if `is_counted`.
  ServiceCall(const Context& context, bool is_counted);

  // Returns the part of the body that has come and has not been dropped. It stays where it is
  // until `serve` returns.
  ByteView unread() const { return ByteView(body_).subspan(dropped_); }
  void drop(size_t bytes) { dropped_ += bytes; }
  bool has_whole_body() const { return has_whole_body_; }

  // Reads the only message of a whole body.
  void read_request(google::protobuf::Message& request);

  // Ends a unary call well.
  ResponsePart respond(const google::protobuf::Message& response);

  // Returns a part of a stream, which ends it well if `is_last`.
  ResponsePart stream(std::vector<SharedBytes> data, Reservation room, bool is_last);

  // Has the call end with this status, unless it is OK.
  void refuse_unless_ok(const grpc::Status& status);

  // Starts the client's time limit afresh.
  void note_progress(Clock::time_point now) { progress_ = now; }

  PirService& service_;
  Clock::duration patience_;  // with its client
  Flow flow_;
  uint64_t client_ = 0;  // as AdmissionController names it

 private:
  // Does what can be done now, and returns the next part if it is ready. An exception ends the
  // call.
  virtual std::optional<ResponsePart> serve(Clock::time_point now, const Waker& wake) = 0;

  void count_body();
  ResponsePart fail_with(const grpc::Status& error);
  ResponsePart finish(ResponsePart last, const grpc::Status& outcome);

  const char* method_;
  Codec codec_;
  uint64_t most_body_bytes_;
  Reservation place_;  // counts the stream as open
  std::optional<grpc::Status> refusal_;
  Clock::time_point progress_ = Clock::now();
  Clock::time_point timeout_ = Clock::time_point::max();  // as the client asked
  Clock::time_point body_end_;

  Bytes body_;
  size_t dropped_ = 0;       // from its start
  uint64_t body_bytes_ = 0;  // ever
  size_t counted_bytes_ = 0;
  Reservation body_counted_;
  bool has_whole_body_ = false;
  bool has_ended_ = false;
};

// Returns the refusal of a body that is past a method's limit.
grpc::Status oversized_body(uint64_t most_bytes);

}  // namespace blindfetch::http
