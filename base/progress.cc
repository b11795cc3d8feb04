#include "base/progress.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <iostream>

#include "base/error.h"
#include "base/sizes.h"
#include "base/text.h"

namespace blindfetch {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds kInterval{200};
constexpr std::string_view kClearLine = "\r\033[K";
std::atomic<bool> enabled = false;
std::atomic<int> alive = 0;

}  // namespace

void Progress::enable_on_terminal() { enabled = isatty(STDERR_FILENO) == 1; }

Progress::Progress(std::string label, uint64_t total)
    : label_(std::move(label)),
      total_(total),
      next_draw_(Clock::now() + kInterval),
      outermost_(alive++ == 0) {}

Progress::~Progress() {
  --alive;
  if (drawn_) std::cerr << kClearLine;
}

void Progress::advance(uint64_t amount) {
  done_ += amount;
  if (!enabled || !outermost_ || Clock::now() < next_draw_) return;
  next_draw_ = Clock::now() + kInterval;
  drawn_ = true;
  std::cerr << concat(kClearLine, line());
}

std::string Progress::line() const {
  if (total_ == 0) return concat(printable(label_), ": ", format_size(done_));
  return concat(printable(label_), ": ", std::min(done_, total_) * 100 / total_, '%');
}

}  // namespace blindfetch
