#include "client/core/round.h"

#include <algorithm>

namespace blindfetch {

bool Round::advance(const PartyStep& step, const Enough& enough) {
  const size_t done_before = done_.size();
  for (const size_t party : std::exchange(running_, {})) {
    try {
      (step(party) ? done_ : running_).push_back(party);
    } catch (const Error& error) {
      parties_.leave_out(party, error);
    }
  }
  if (running_.empty()) return true;
  if (!deadline_ && done_.size() > done_before && enough(done_)) {
    const TimePoint now = parties_.clock().now();
    grace_ = std::max<TimePoint::duration>(parties_.wait(), now - start_);
    deadline_ = now + grace_;
  }
  if (!deadline_ || !parties_.has_reached(*deadline_)) return false;
  const auto tenths = std::chrono::round<std::chrono::duration<int64_t, std::deci>>(grace_);
  const Error late(ErrorKind::kUnavailable,
                   concat("it was more than ", static_cast<double>(tenths.count()) / 10,
                          " s behind the others; --wait allows longer"));
  for (const size_t party : std::exchange(running_, {})) parties_.leave_out(party, late);
  return true;
}

}  // namespace blindfetch
