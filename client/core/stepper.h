// A driver for a caller that has a network stack of its own. It says what to do, a step at a time.
#pragma once

#include <deque>

#include "client/core/driver.h"
#include "client/core/network_clock.h"

namespace blindfetch {

// It carries one task. blindfetch.h describes the steps, and what a caller owes for each.
class Stepper final : public Driver {
 public:
  enum class Kind : uint8_t { kOpen, kSend, kEndRequests, kReceive, kClose, kWait, kDone };

  struct Step {
    Kind kind;
    size_t party = 0;                               // for all but the last two kinds
    const char* path = nullptr;                     // for kOpen
    bool needs_new_connection = false;              // for kOpen
    std::string request;                            // for kSend
    std::optional<std::chrono::milliseconds> wait;  // for kWait; with none, only a response ends it
  };

  explicit Stepper(std::vector<std::string> names)
      : names_(std::move(names)), carried_(names_.size()) {}

  std::vector<std::string> names() const override { return names_; }
  TimePoint now() const override { return clock_.now(); }

  // Takes the task, which must outlive its steps, and returns at once.
  void run(Task& task) override { task_ = &task; }
  void disconnect() override {}

  // Returns the next step. A party has one call at a time, and each is closed before kDone.
  Step next();

  // These take what a kReceive asked for: a response, or the call's status. They throw kInput if
  // the party's call has not asked. A failure may also be given unasked.
  void receive(size_t party, std::string_view response);
  void end(size_t party, int code, std::string_view message);

  // Returns if the task has finished well, and else throws its failure, or kInput before kDone.
  void require_done() const;

 private:
  struct Carried {
    std::shared_ptr<Call> call;
    bool is_open = false;
    bool awaits_response = false;
  };

  void plan_steps();
  void plan_call(size_t party, const std::shared_ptr<Call>& wanted);
  void close(size_t party);
  bool is_closing(size_t party) const;
  Carried& open_call(size_t party, bool must_await);

  std::vector<std::string> names_;
  NetworkClock clock_;
  Task* task_ = nullptr;
  std::vector<Carried> carried_;
  std::deque<Step> steps_;
  bool has_finished_ = false;
  bool is_done_ = false;
  std::exception_ptr failure_;
};

}  // namespace blindfetch
