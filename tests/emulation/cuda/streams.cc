#include "tests/emulation/cuda/streams.h"

#include <algorithm>
#include <utility>

namespace blindfetch::emulation {
namespace {

uint64_t count_in(const Clock& clock, size_t stream) {
  return stream < clock.size() ? clock[stream] : 0;
}

bool overlap(const Region& a, const Region& b) {
  const auto row = [](const Region& region, size_t index) {
    return reinterpret_cast<uintptr_t>(region.start) + (index * region.pitch);
  };
  if (row(a, 0) + a.extent() <= row(b, 0) || row(b, 0) + b.extent() <= row(a, 0)) return false;
  for (size_t i = 0, j = 0; i < a.rows && j < b.rows;) {
    if (row(a, i) + a.bytes <= row(b, j)) {
      ++i;
    } else if (row(b, j) + b.bytes <= row(a, i)) {
      ++j;
    } else {
      return true;
    }
  }
  return false;
}

}  // namespace

// An index keeps its count when it is reused, so that old clocks stay true.
size_t Streams::open() {
  size_t stream = 0;
  while (stream < queues_.size() && queues_[stream].is_open) ++stream;
  if (stream == queues_.size()) queues_.emplace_back().clock.resize(stream + 1);
  queues_[stream].is_open = true;
  return stream;
}

bool Streams::any_open() const { return std::ranges::any_of(queues_, &Queue::is_open); }

bool Streams::races(size_t stream, const Work& work) const {
  for (size_t other = 0; other < queues_.size(); ++other) {
    const Queue& queue = queues_[other];
    const uint64_t ordered = std::max(count_in(end_of(stream), other), queue.done);
    for (size_t i = ordered - queue.done; i < queue.items.size(); ++i) {
      const Work& earlier = queue.items[i].work;
      if (overlap(earlier.written, work.written) || overlap(earlier.written, work.read) ||
          overlap(earlier.read, work.written)) {
        return true;
      }
    }
  }
  return false;
}

void Streams::push(size_t stream, Work work) {
  Queue& queue = queues_[stream];
  queue.milliseconds += work.milliseconds;
  queue.items.push_back({std::move(work), queue.clock});
  ++queue.clock[stream];
  if (queue.items.size() == 1) begin_ready_work();
}

Clock Streams::end_of_all() const {
  Clock end(queues_.size());
  for (size_t stream = 0; stream < end.size(); ++stream) end[stream] = end_of(stream)[stream];
  return end;
}

double Streams::mark_time(size_t stream) {
  Queue& queue = queues_[stream];
  if (!queue.items.empty()) {
    Work& last = queue.items.back().work;
    if (last.stand_in) last.run = last.stand_in;
  }
  return queue.milliseconds;
}

void Streams::order_after(size_t stream, const Clock& point) {
  Clock& clock = queues_[stream].clock;
  clock.resize(std::max(clock.size(), point.size()));
  for (size_t i = 0; i < point.size(); ++i) clock[i] = std::max(clock[i], point[i]);
}

bool Streams::has_reached(const Clock& point) const {
  for (size_t stream = 0; stream < point.size(); ++stream) {
    if (queues_[stream].done < point[stream]) return false;
  }
  return true;
}

void Streams::begin_ready_work() {
  for (Queue& queue : queues_) {
    if (queue.items.empty()) continue;
    Item& next = queue.items.front();
    if (!next.work.begin || next.has_begun || !has_reached(next.after)) continue;
    next.has_begun = true;
    next.work.begin();
  }
}

// A clock includes all that comes before what it counts, so some stream can always go on.
void Streams::run_to(const Clock& point, Activity& activity) {
  const auto is_uploading = [](const Queue& queue) {
    return !queue.items.empty() && queue.items.front().has_begun &&
           queue.items.front().work.is_pinned_upload;
  };
  while (!has_reached(point)) {
    for (size_t stream = 0; stream < point.size(); ++stream) {
      Queue& queue = queues_[stream];
      while (queue.done < point[stream] && has_reached(queue.items.front().after)) {
        const Work work = std::move(queue.items.front().work);
        queue.items.pop_front();
        ++queue.done;
        ++activity.steps;
        if (std::ranges::any_of(queues_, is_uploading)) ++activity.steps_beside_a_pinned_copy;
        work.run();
        begin_ready_work();
      }
    }
  }
}

void Streams::drop_all() {
  for (Queue& queue : queues_) {
    queue.done += queue.items.size();
    queue.items.clear();
  }
}

}  // namespace blindfetch::emulation
