// The streams of one emulated GPU: the order of their work, and the check for races between them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <vector>

#include "tests/emulation/cuda/control.h"

namespace blindfetch::emulation {

// Rows of memory, `pitch` bytes apart. There are none if `rows` is zero.
struct Region {
  // Returns the bytes from the start of the first row to the end of the last.
  size_t extent() const { return rows == 0 ? 0 : ((rows - 1) * pitch) + bytes; }

  const char* start = nullptr;
  size_t bytes = 0;
  size_t rows = 0;
  size_t pitch = 0;
};

// One kernel, copy or memset. Only the last two declare the memory that they use.
struct Work {
  std::function<void()> run;
  Region read;
  Region written;

  // If it is set, this is called as soon as a GPU could have begun the work.
  std::function<void()> begin;
  bool is_pinned_upload = false;

  // If it is set, this replaces `run` when a timing event comes straight after the work.
  std::function<void()> stand_in;
  float milliseconds = 0;
};

// A vector clock: for each stream, how many of its items are known to come before some point.
using Clock = std::vector<uint64_t>;

// Work runs only when the host waits for it, or for something after it. So the items that have run
// are the host's own clock, and only those still queued can race. The caller holds a lock.
class Streams {
 public:
  // Returns the index of a new stream.
  size_t open();

  // Frees the index of a stream that has no work left.
  void close(size_t stream) { queues_[stream].is_open = false; }

  // Returns whether any stream is open.
  bool any_open() const;

  // Returns whether another stream has work that is in no order with this stream's next, and that
  // writes what `work` uses or reads what it writes.
  bool races(size_t stream, const Work& work) const;

  // Adds work to a stream.
  void push(size_t stream, Work work);

  // These return the point after all that is queued on one stream, and on every stream.
  const Clock& end_of(size_t stream) const { return queues_[stream].clock; }
  Clock end_of_all() const;

  // Returns the time that a timing event at the end of a stream reads; see Work::stand_in.
  double mark_time(size_t stream);

  // Holds a stream's later work back until a point.
  void order_after(size_t stream, const Clock& point);

  // Returns whether all the work before a point has run.
  bool has_reached(const Clock& point) const;

  // Runs the work before a point and no other, and counts it.
  void run_to(const Clock& point, Activity& activity);

  // Drops all queued work.
  void drop_all();

 private:
  struct Item {
    Work work;
    Clock after;
    bool has_begun = false;
  };

  struct Queue {
    std::deque<Item> items;
    uint64_t done = 0;
    double milliseconds = 0;  // of all the work that it has been given
    Clock clock;
    bool is_open = false;
  };

  void begin_ready_work();

  std::deque<Queue> queues_;
};

}  // namespace blindfetch::emulation
