#include "base/progress.h"

#include <algorithm>
#include <atomic>

#include "base/error.h"
#include "base/sizes.h"
#include "base/text.h"

namespace blindfetch {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds kInterval{200};
std::atomic<Progress::Display> current_display = nullptr;
std::atomic<int> alive = 0;

}  // namespace

void Progress::set_display(Display display) { current_display = display; }

Progress::Progress(std::string label, uint64_t total)
    : label_(std::move(label)),
      total_(total),
      next_draw_(Clock::now() + kInterval),
      outermost_(alive++ == 0) {}

Progress::~Progress() {
  --alive;
  if (drawn_on_ != nullptr) drawn_on_("");
}

void Progress::advance(uint64_t amount) {
  done_ += amount;
  const Display display = current_display;
  if (display == nullptr || !outermost_ || Clock::now() < next_draw_) return;
  next_draw_ = Clock::now() + kInterval;
  drawn_on_ = display;
  display(line());
}

std::string Progress::line() const {
  if (total_ == 0) return concat(printable(label_), ": ", format_size(done_));
  return concat(printable(label_), ": ", std::min(done_, total_) * 100 / total_, '%');
}

}  // namespace blindfetch
