// The time by which a driver judges its servers.
#pragma once

#include "client/core/driver.h"

namespace blindfetch {

// A steady clock that stands still while the client computes.
class NetworkClock {
 public:
  TimePoint now() const { return std::chrono::steady_clock::now() - computing_; }

  // Returns what `work` does, and leaves out the time that it takes.
  template <class Work>
  auto without(Work work) {
    const TimePoint start = std::chrono::steady_clock::now();
    auto result = work();
    computing_ += std::chrono::steady_clock::now() - start;
    return result;
  }

 private:
  TimePoint::duration computing_{};
};

}  // namespace blindfetch
