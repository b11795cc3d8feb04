#include "client/core/call.h"

#include <array>

namespace blindfetch {

const char* path_of(Call::Method method) {
  constexpr std::array kPaths{"/blindfetch.v1.Pir/Describe", "/blindfetch.v1.Pir/Catalog",
                              "/blindfetch.v1.Pir/Probe", "/blindfetch.v1.Pir/Fetch",
                              "/blindfetch.v1.Pir/Evaluate"};
  return kPaths.at(static_cast<size_t>(method));
}

Call::Action Call::next() {
  try {
    if (!has_ended_) return next_action();
  } catch (const Error& error) {
    end(error);
  }
  return {Step::kClose};
}

bool Call::receive(std::string_view response) {
  try {
    return !has_ended_ && on_response(response);
  } catch (const Error& error) {
    end(error);
    return false;
  }
}

void Call::end(const std::optional<Error>& failure) {
  if (has_ended_) return;
  has_ended_ = true;
  failure_ = failure;
  try {
    if (!failure) on_end();
  } catch (const Error& error) {
    failure_ = error;
  }
}

bool Call::is_done() const {
  if (failure_) throw Error(*failure_);
  return has_ended_;
}

}  // namespace blindfetch
