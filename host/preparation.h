// The course of preparing a database.
#pragma once

#include "base/progress.h"
#include "host/batcher.h"

namespace blindfetch {

class Preparation {
 public:
  Preparation(uint64_t total, const Yield& yield) : progress_("preparing", total), yield_(yield) {}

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
