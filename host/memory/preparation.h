// Progress and yielding while a database is prepared.
#pragma once

#include <functional>

#include "base/progress.h"

namespace blindfetch {

// Long work calls this between its steps, to let waiting scans use the device. It may throw, to
// abandon the work.
using Yield = std::function<void()>;

// Shows the progress of long work, and yields after each step of it.
class Preparation {
 public:
  // `total` is the amount of work, in any unit. `yield` must outlive this object.
  Preparation(uint64_t total, const Yield& yield, const char* label = "preparing")
      : progress_(label, total), yield_(yield) {}

  // Records that `amount` more is done, and lets queries to other databases run.
  void advance(uint64_t amount) {
    progress_.advance(amount);
    yield_();
  }

 private:
  Progress progress_;
  const Yield& yield_;
};

}  // namespace blindfetch
