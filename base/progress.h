// A line on standard error that follows long work. It is drawn only on a terminal.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace blindfetch {

class Progress {
 public:
  // Nothing is drawn until a program asks for it, so a library's user never sees a line.
  static void enable_on_terminal();

  // With a `total` of zero, shows the bytes done instead of a percentage. Where one piece of work
  // is part of another, only the outer one is drawn.
  Progress(std::string label, uint64_t total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void advance(uint64_t amount);
  std::string line() const;

 private:
  std::string label_;
  uint64_t total_;
  uint64_t done_ = 0;
  std::chrono::steady_clock::time_point next_draw_;
  bool outermost_;
  bool drawn_ = false;
};

}  // namespace blindfetch
