// The steps that a device has been given and has not finished.
#pragma once

#include <deque>

#include "host/scheduler/device_shard.h"
#include "host/scheduler/scan.h"

namespace blindfetch {

// Lets a GPU download one step's answers and upload another's queries while it computes a third,
// and decides when the next batch closes. That is at once if the device is idle, so a lone query
// never waits. Otherwise it is halfway through the running batch, or earlier if the upload needs
// it: the later a batch closes, the more queries share it.
//
// On a CPU each step has finished by the time that it is added. Only one thread may use a pipeline
// at a time.
class Pipeline {
 public:
  using Clock = std::chrono::steady_clock;

  // A step of a scan, and what the scheduler must know of it.
  struct Entry {
    Scan::Step step;
    std::shared_ptr<DeviceShard> shard;
    Priority priority;
    Clock::time_point start;  // of its share of the device's time
  };

  bool is_empty() const { return entries_.empty(); }

  // Returns whether the device should be given another step now, if there is one.
  bool is_due() const;

  // Adds the step that the device has just been given, and returns how long the device is expected
  // to take over it from here on.
  Clock::duration add(Entry entry);

  // Waits until the next step is due, or the oldest is computed, or it has finished. In the last
  // case, this removes and returns it. There must be a step. Throws kDevice if the device fails.
  std::optional<Entry> wait(Device& device);

  // Removes and returns all the steps, after a failure.
  std::deque<Entry> take_all();

 private:
  void note_start();
  void note_computed();

  std::deque<Entry> entries_;
  size_t computed_ = 0;  // of the entries, from the oldest; the next is the running one
  Clock::time_point running_since_;
  Clock::time_point next_due_;
  Clock::time_point last_finish_;
};

}  // namespace blindfetch
