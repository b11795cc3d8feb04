// The boundary between the client's core and a network. The core opens no socket or file, starts no
// thread and never sleeps: it is a Task, which says what it wants, and a Driver does it.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/core/call.h"

namespace blindfetch {

using TimePoint = std::chrono::steady_clock::time_point;

// Something that takes calls to some servers, such as a look-up. The servers are its parties, and
// are numbered from 0 in the order of Driver::names.
class Task {
 public:
  virtual ~Task() = default;

  // Acts on all that has happened to its calls, without waiting. Returns true once the task is
  // finished, and throws an Error if it has failed.
  virtual bool advance() = 0;

  // Returns the call that should be open with a party, or null. When this changes, the driver
  // cancels the old call and starts the new one.
  virtual std::shared_ptr<Call> call(size_t party) const = 0;

  // Returns when `advance` must be called again even if nothing happens to any call.
  virtual std::optional<TimePoint> wake_time() const = 0;
};

// A way to reach some servers: gRPC (client/grpc), or direct calls in a test.
class Driver {
 public:
  virtual ~Driver() = default;

  // Returns each party's name, for messages.
  virtual std::vector<std::string> names() const = 0;

  // Returns the time by which tasks measure their waits. It should stand still while a call makes a
  // query or decrypts a reply, or one party would seem late for the work that is done for another.
  virtual TimePoint now() const { return std::chrono::steady_clock::now(); }

  // Carries the task's calls, and advances it after every event, until it finishes or throws. No
  // call is open afterwards, but connections stay.
  virtual void run(Task& task) = 0;

  // Closes every connection. A later task connects again.
  virtual void disconnect() = 0;
};

}  // namespace blindfetch
