// The servers of one task: which of them can still be used, and the call that each has open.
#pragma once

#include <functional>
#include <optional>
#include <utility>

#include "client/core/driver.h"

namespace blindfetch {

// Tracks a task's servers, which are its parties and are numbered from 0. A party is present until
// it is left out for a fault, and may then be readmitted.
class Parties {
 public:
  using Indices = std::vector<size_t>;

  // Takes the driver's names and clock. `wait` is for Round. `advice` ends the error for too few
  // parties, unless the fault is in the user's command.
  Parties(const Driver& driver, std::chrono::milliseconds wait, std::string advice = "");

  // These return the number of parties, one's name, and what the constructor was given.
  size_t size() const { return parties_.size(); }
  const std::string& name(size_t party) const { return parties_[party].name; }
  const Driver& clock() const { return driver_; }
  std::chrono::milliseconds wait() const { return wait_; }

  // Returns the parties that have not been left out.
  Indices present() const;

  // Returns why a party is left out, if it is.
  const std::optional<Error>& fault(size_t party) const { return parties_[party].fault; }

  // Stops using a party, and cancels its call.
  void leave_out(size_t party, const Error& fault);

  // Uses a party again. Its next call is on a new connection if its fault calls for that.
  void readmit(size_t party);
  // Readmits every party that is left out.
  void readmit_all();

  // Throws the faults of all that are left out, unless this many are present. The error has a
  // remedy if enough of those faults have one. A `reason` for the number takes the advice's place.
  void require(size_t needed, std::string_view reason = "") const;

  // Makes a call from the arguments and returns it. It takes the place of the party's last call.
  template <class SomeCall, class... Arguments>
  std::shared_ptr<SomeCall> start(size_t party, Arguments&&... arguments) {
    auto call = std::make_shared<SomeCall>(std::forward<Arguments>(arguments)...);
    call->needs_new_connection = std::exchange(parties_[party].needs_new_connection, false);
    parties_[party].call = call;
    return call;
  }

  // Cancels every call that is still open.
  void cancel_calls();

  // Returns whether `time` has come. If not, the task will be advanced again by then.
  bool has_reached(TimePoint time);

 private:
  friend class PartiesTask;

  struct Party {
    std::string name;
    std::optional<Error> fault;
    std::shared_ptr<Call> call;
    bool needs_new_connection = false;
  };

  const Driver& driver_;
  std::chrono::milliseconds wait_;
  std::string advice_;
  std::vector<Party> parties_;
  std::optional<TimePoint> wake_time_;
};

// A Task whose calls and waits are those of its Parties.
class PartiesTask : public Task {
 public:
  explicit PartiesTask(Parties parties) : parties_(std::move(parties)) {}

  bool advance() final {
    parties_.wake_time_.reset();
    return step();
  }
  std::shared_ptr<Call> call(size_t party) const final { return parties_.parties_[party].call; }
  std::optional<TimePoint> wake_time() const final { return parties_.wake_time_; }

  // Returns the task's parties.
  Parties& parties() { return parties_; }
  const Parties& parties() const { return parties_; }

 private:
  // Does the work of Task::advance, and returns and throws as that does.
  virtual bool step() = 0;

  Parties parties_;
};

}  // namespace blindfetch
