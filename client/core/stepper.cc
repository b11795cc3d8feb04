#include "client/core/stepper.h"

#include <algorithm>
#include <utility>

#include "client/core/status.h"

namespace blindfetch {

Stepper::Step Stepper::next() {
  if (steps_.empty()) plan_steps();
  if (!steps_.empty()) {
    Step step = std::move(steps_.front());
    steps_.pop_front();
    if (step.kind == Kind::kReceive) carried_[step.party].awaits_response = true;
    return step;
  }
  is_done_ = has_finished_;
  Step step{is_done_ ? Kind::kDone : Kind::kWait};
  if (const std::optional<TimePoint> time = is_done_ ? std::nullopt : task_->wake_time()) {
    step.wait = std::chrono::ceil<std::chrono::milliseconds>(
        std::max(*time - now(), TimePoint::duration::zero()));
  }
  return step;
}

void Stepper::plan_steps() {
  try {
    has_finished_ = has_finished_ || task_->advance();
    for (size_t party = 0; party < carried_.size() && !has_finished_; ++party) {
      plan_call(party, task_->call(party));
    }
  } catch (const std::exception&) {
    failure_ = std::current_exception();
    has_finished_ = true;
  }
  for (size_t party = 0; party < carried_.size() && has_finished_; ++party) close(party);
}

// A call that ends is closed, which is a step, so the task is advanced again before any wait.
void Stepper::plan_call(size_t party, const std::shared_ptr<Call>& wanted) {
  Carried& carried = carried_[party];
  if (wanted != carried.call) {
    close(party);
    carried = {wanted, wanted != nullptr};
    if (wanted) {
      steps_.push_back(
          {Kind::kOpen, party, path_of(wanted->method()), wanted->needs_new_connection});
    }
  }
  if (!carried.is_open || carried.awaits_response) return;
  Call::Action action = clock_.without([&] { return carried.call->next(); });
  switch (action.step) {
    case Call::Step::kSend:
      steps_.push_back({.kind = Kind::kSend, .party = party, .request = std::move(action.request)});
      if (wanted->method() != Call::Method::kFetch) steps_.push_back({Kind::kEndRequests, party});
      break;
    case Call::Step::kEndRequests:
      steps_.push_back({Kind::kEndRequests, party});
      break;
    case Call::Step::kReceive:
      steps_.push_back({Kind::kReceive, party});
      break;
    case Call::Step::kClose:
      close(party);
      break;
    case Call::Step::kWait:
      break;
  }
}

void Stepper::close(size_t party) {
  carried_[party].awaits_response = false;
  if (std::exchange(carried_[party].is_open, false)) steps_.push_back({Kind::kClose, party});
}

Stepper::Carried& Stepper::open_call(size_t party, bool must_await) {
  if (party >= carried_.size() || !carried_[party].is_open ||
      (must_await && !carried_[party].awaits_response)) {
    fail(ErrorKind::kInput, "no call to server ", party, " is waiting for that");
  }
  carried_[party].awaits_response = false;
  return carried_[party];
}

void Stepper::receive(size_t party, std::string_view response) {
  if (is_closing(party)) return;
  const Carried& carried = open_call(party, true);
  clock_.without([&] { return carried.call->receive(response); });
}

void Stepper::end(size_t party, int code, std::string_view message) {
  if (is_closing(party)) return;
  Call& call = *open_call(party, code == 0).call;
  std::erase_if(steps_, [&](const Step& step) { return step.party == party; });
  const bool is_slow_probe = call.method() == Call::Method::kProbe && code == kDeadlineExceeded;
  call.end(code == 0 || is_slow_probe
               ? std::nullopt
               : std::optional(error_of_status(names_[party], code, message)));
}

// The caller has not yet been told, so what it gives is for a call that is over.
bool Stepper::is_closing(size_t party) const {
  return std::ranges::any_of(
      steps_, [&](const Step& step) { return step.kind == Kind::kClose && step.party == party; });
}

void Stepper::require_done() const {
  if (!is_done_) fail(ErrorKind::kInput, "the look-up still has steps to take");
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace blindfetch
