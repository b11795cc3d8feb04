// Elapsed time.
#pragma once

#include <chrono>

namespace blindfetch {

// Measures time on the steady clock, from its construction.
class Stopwatch {
 public:
  // Returns the seconds that have passed.
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace blindfetch
