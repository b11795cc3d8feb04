#include "host/scheduler/pipeline.h"

#include <algorithm>
#include <bit>
#include <thread>

namespace blindfetch {
namespace {

// The speed of the bus that an upload is allowed for, which is that of PCIe 4.
constexpr int64_t kUploadBytesInMicrosecond = 20'000;

Pipeline::Clock::duration& batch_time_of(const Pipeline::Entry& entry) {
  auto& times = entry.shard->batch_times;
  return times[std::min(static_cast<size_t>(std::bit_width(entry.step.batch)), times.size() - 1)];
}

}  // namespace

bool Pipeline::is_due() const {
  if (is_empty()) return true;
  if (!entries_.front().step.transfers.finished || entries_.size() >= 3) return false;
  const size_t unfinished = entries_.size() - computed_;
  return unfinished == 0 || (unfinished == 1 && Clock::now() >= next_due_);
}

Pipeline::Clock::duration Pipeline::add(Entry entry) {
  const Entry& added = entries_.emplace_back(std::move(entry));
  if (entries_.size() == computed_ + 1) note_start();
  return added.step.is_whole_batch ? batch_time_of(added) : Clock::duration();
}

std::optional<Pipeline::Entry> Pipeline::wait(Device& device) {
  const Transfers::Step& oldest = entries_.front().step.transfers;
  if (computed_ == 0 && oldest.computed) {
    if (entries_.size() == 1 && Clock::now() < next_due_) {
      std::this_thread::sleep_until(next_due_);
    } else {
      device.wait_for(oldest.computed);
      note_computed();
    }
    return std::nullopt;
  }
  device.wait_for(oldest.finished);
  Entry entry = std::move(entries_.front());
  entries_.pop_front();
  computed_ = 0;
  entry.start = std::max(entry.start, std::exchange(last_finish_, Clock::now()));
  return entry;
}

std::deque<Pipeline::Entry> Pipeline::take_all() {
  computed_ = 0;
  return std::exchange(entries_, {});
}

// The next batch is taken to be as large as the running one.
void Pipeline::note_start() {
  next_due_ = running_since_ = Clock::now();
  const Entry& running = entries_[computed_];
  if (!running.step.is_whole_batch) return;
  const std::chrono::microseconds upload(
      static_cast<int64_t>(running.step.transfers.uploaded_bytes) / kUploadBytesInMicrosecond);
  const Clock::duration expected = batch_time_of(running);
  next_due_ += std::min<Clock::duration>(expected / 2, expected - upload);
}

// A time that is too long leaves the device idle, and this thread may only have been late to look.
// So the estimate falls at once, and rises slowly.
void Pipeline::note_computed() {
  if (const Entry& done = entries_[computed_++]; done.step.is_whole_batch) {
    Clock::duration& expected = batch_time_of(done);
    expected = std::min<Clock::duration>(Clock::now() - running_since_,
                                         (expected * 9 / 8) + std::chrono::microseconds(100));
  }
  if (computed_ < entries_.size()) note_start();
}

}  // namespace blindfetch
