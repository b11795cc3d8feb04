// One call of the blindfetch.v1.Pir service, as serialized messages to send and to receive.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"

namespace blindfetch {

// The core makes calls, and a Driver carries them. The driver asks `next` what to do, does it, and
// asks again, so only one thing is in progress at a time. None of these functions throws an Error:
// a call that fails says kClose from then on, and its owner learns why from `is_done`.
class Call {
 public:
  // The service's methods. Every one but kFetch has exactly one request.
  enum class Method : uint8_t { kDescribe, kCatalog, kProbe, kFetch, kEvaluate };

  enum class Step : uint8_t {
    kSend,         // send the action's request
    kEndRequests,  // tell the server that no more will come; only a kFetch call says this
    kReceive,      // wait for a response, and pass it to `receive`; or for the end, and call `end`
    kWait,         // keep the call open, and ask again after the task has advanced
    kClose,        // cancel the call, if it is still open
  };

  // A step, with the serialized request if it is kSend.
  struct Action {
    Step step;
    std::string request;
  };

  explicit Call(Method method) : method_(method) {}
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  virtual ~Call() = default;

  Method method() const { return method_; }

  // Returns what the driver must do next. Each request is given once.
  Action next();

  // Takes a response. Returns whether the server has now sent enough for its time limit to start
  // afresh, so that a trickle holds a call open no longer than silence does.
  bool receive(std::string_view response);

  // Takes the end of the call: nothing for a good status, or else the refusal or the failure of
  // the network. A kProbe call that runs out of time ends well, since its duration still tells.
  void end(const std::optional<Error>& failure);

  // Returns whether the call has ended well, and throws the cause if it has failed.
  bool is_done() const;

  // Returns how much longer than usual the server may stay silent.
  virtual std::chrono::seconds extra_patience() const { return {}; }

  // Whether the driver must close the party's connection, and make this call on a new one.
  bool needs_new_connection = false;

 private:
  // As `next`, `receive` and a good `end`. They fail the call by throwing an Error.
  virtual Action next_action() = 0;
  virtual bool on_response(std::string_view response) = 0;
  virtual void on_end() {}

  Method method_;
  bool has_ended_ = false;
  std::optional<Error> failure_;
};

// Returns a method's path in gRPC, such as "/blindfetch.v1.Pir/Describe".
const char* path_of(Call::Method method);

}  // namespace blindfetch
