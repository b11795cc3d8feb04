#include "client/core/backoff.h"

#include <algorithm>
#include <random>
#include <thread>

namespace blindfetch {

bool Backoff::wait_after(const Error& error) {
  const auto now = std::chrono::steady_clock::now();
  if (failures_ == 0) first_failure_ = now;
  if (error.remedy() == Remedy::kNone || now - first_failure_ >= patience_) return false;
  if (error.remedy() == Remedy::kReconnect && !has_answers_ && (!was_reached_ || failures_ >= 2)) {
    return false;
  }
  // From about 50 ms to a second, at random, so that clients that were refused together part.
  const unsigned longest = std::min(64U << std::min(failures_++, 4U), 1000U);
  std::this_thread::sleep_for(
      std::chrono::milliseconds(longest - (std::random_device()() % (longest / 2))));
  return true;
}

void Backoff::note_answers() {
  has_answers_ = true;
  failures_ = 0;
}

}  // namespace blindfetch
