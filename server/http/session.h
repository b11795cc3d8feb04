// HTTP/1.1 on one connection, as a state machine that does no I/O.
#pragma once

#include "server/http/router.h"

namespace blindfetch::http {

// Parses a connection's requests one at a time, has a router answer them, and frames the responses.
// One thread uses it at a time.
class Session {
 public:
  // What its connection must do before `advance` is called again.
  enum class Next : uint8_t {
    kRead,   // give `receive` what comes, or nothing once the deadline has passed
    kWrite,  // send all of `output` by the deadline, or else drop the connection
    kWait,   // for the waker, and for a tick at most
    kClose,
  };

  // Who is at the other end, as Caller has it.
  struct Peer {
    std::string address;
    std::string certificate;
  };

  // `router` must outlive the session.
  Session(const Router& router, Peer peer, Waker wake, Clock::time_point now);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  // Does what can be done now.
  Next advance(Clock::time_point now);

  // Takes bytes from the client.
  void receive(ByteView bytes);

  const std::vector<SharedBytes>& output() const { return output_.data; }
  Clock::time_point deadline() const { return deadline_; }

 private:
  class Exchange;

  Next await_head(Clock::time_point now);
  Next advance_call(Clock::time_point now);
  Next write(ResponsePart part, Clock::time_point now);
  Next refuse(unsigned status, const std::string& message, Clock::time_point now);
  void begin_exchange(Clock::time_point now);

  const Router& router_;
  Peer peer_;
  Waker wake_;
  Bytes input_;  // that has not been parsed
  std::unique_ptr<Exchange> exchange_;
  ResponsePart output_;
  Clock::time_point deadline_;
};

}  // namespace blindfetch::http
