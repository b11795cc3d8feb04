#include "client/core/backoff.h"

#include <algorithm>

#include "crypto/secret_random.h"

namespace blindfetch {

bool Backoff::retry_after(const Error& error) {
  const TimePoint now = parties_.clock().now();
  if (failures_ == 0) first_failure_ = now;
  if (error.remedy() == Remedy::kNone || now - first_failure_ >= patience_) return false;
  if (error.remedy() == Remedy::kReconnect && !has_answers_ && (!was_reached_ || failures_ >= 2)) {
    return false;
  }
  // From about 50 ms to a second, at random, so that clients that were refused together part.
  const unsigned longest = std::min(64U << std::min(failures_++, 4U), 1000U);
  const auto random = load_le<uint32_t>(fresh_public_seed().data());
  next_try_ = now + std::chrono::milliseconds(longest - (random % (longest / 2)));
  return true;
}

void Backoff::note_answers() {
  has_answers_ = true;
  failures_ = 0;
}

}  // namespace blindfetch
