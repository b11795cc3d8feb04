// Following long work. This only counts; a program that wants it shown sets a display.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace blindfetch {

// One piece of long work, from construction to destruction. Where one piece is part of another,
// only the outer one is shown.
class Progress {
 public:
  // Takes the latest line a few times a second, and an empty one when the work ends.
  using Display = void (*)(std::string_view line);

  // Sets the display of the whole process. There is none at first, so the library shows nothing.
  static void set_display(Display display);

  // With a `total` of zero, the line has the bytes done instead of a percentage.
  Progress(std::string label, uint64_t total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // Adds `amount` to the work that is done.
  void advance(uint64_t amount);

  // Returns the text to show, such as "checking: 40%".
  std::string line() const;

 private:
  std::string label_;
  uint64_t total_;
  uint64_t done_ = 0;
  std::chrono::steady_clock::time_point next_draw_;
  bool outermost_;
  Display drawn_on_ = nullptr;
};

}  // namespace blindfetch
