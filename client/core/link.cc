#include "client/core/link.h"

#include <algorithm>
#include <array>

namespace blindfetch {
namespace {

constexpr std::array<size_t, 3> kProbeSizes{kKiB, 16 * kKiB, 128 * kKiB};

}  // namespace

std::optional<Link> LinkProbe::advance() {
  if (call_) {
    try {
      if (!call_->is_done()) return std::nullopt;
      take(call_->seconds());
    } catch (const Error&) {
      take(std::nullopt);
    }
  }
  if (known_.up && known_.down) return known_.link();
  const size_t bytes = round_trip_ ? kProbeSizes.at(next_size_) : 0;
  call_ = parties_.start<ProbeCall>(party_, parties_.clock(), known_.up ? 0 : bytes,
                                    known_.up ? bytes : 0);
  return std::nullopt;
}

// The first probe is empty, and times the round trip.
void LinkProbe::take(std::optional<double> seconds) {
  if (!round_trip_) {
    round_trip_ = seconds;
    if (!seconds) known_ = {known_.link().up, known_.link().down};
    return;
  }
  if (seconds) {
    const double moving = std::max(*seconds - *round_trip_, *seconds / 8);
    rate_ = static_cast<double>(kProbeSizes.at(next_size_)) / moving;
    // Shorter times are lost in a network's jitter.
    const bool is_enough = moving > std::max(0.02, *round_trip_);
    if (!is_enough && ++next_size_ < kProbeSizes.size()) return;
  }
  const Link usual;
  if (known_.up) {
    known_.down = rate_.value_or(usual.down);
  } else {
    known_.up = rate_.value_or(usual.up);
  }
  next_size_ = 0;
  rate_.reset();
}

}  // namespace blindfetch
