// The course of preparing a database.
#pragma once

#include <functional>

#include "base/progress.h"

namespace blindfetch {

// Lets waiting passes use the device. It may throw, to abandon the preparation.
using Yield = std::function<void()>;

class Preparation {
 public:
  Preparation(uint64_t total, const Yield& yield, const char* label = "preparing")
      : progress_(label, total), yield_(yield) {}

  // After each step: shows progress, and lets queries to other databases through.
  void advance(uint64_t amount) {
    progress_.advance(amount);
    yield_();
  }

 private:
  Progress progress_;
  const Yield& yield_;
};

}  // namespace blindfetch
