// One HTTP request and its response, apart from how they are framed and moved.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "base/async_result.h"
#include "base/reservation.h"
#include "base/shared_bytes.h"
#include "server/admission_controller.h"

namespace blindfetch::http {

using Clock = std::chrono::steady_clock;

// What matters of a request's line and headers. A header that is missing is empty.
struct RequestHead {
  std::string_view method;
  std::string_view path;  // without any query
  std::optional<uint64_t> content_length;
  std::function<std::string_view(std::string_view name)> header;
  Caller caller;
};

using Headers = std::vector<std::pair<const char*, std::string>>;

// The next part of a response. Only the first part's status and headers count.
struct ResponsePart {
  unsigned status = 200;
  Headers headers;
  std::vector<SharedBytes> data;
  std::vector<Reservation> held;  // until the data has gone
  bool is_last = true;
};

// Returns a copy of a text, as the data of a response.
inline SharedBytes shared_text(std::string_view text) {
  return SharedBytes(Bytes(text.begin(), text.end()));
}

// The work for a request that has a body. One thread uses it at a time. Destroying it before its
// last part cancels it.
class Call {
 public:
  virtual ~Call() = default;

  // Returns whether it can go on only when more of the body comes. Only then may the next two be
  // called, and `poll` must follow each.
  virtual bool wants_body() const = 0;
  virtual void take_body(ByteView bytes) = 0;
  virtual void end_body() = 0;

  // Polls for the next part of the response; see Waker. It must also be called every tick while it
  // waits, and at its deadline. A part that comes before the end of the body is the last.
  virtual std::optional<ResponsePart> poll(Clock::time_point now, const Waker& wake) = 0;

  // Returns when its client must have sent more, or have read the last part that it was given.
  virtual Clock::time_point deadline() const = 0;
};

}  // namespace blindfetch::http
