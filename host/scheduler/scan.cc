#include "host/scheduler/scan.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace blindfetch {

std::shared_ptr<Job> Job::if_wanted(const std::weak_ptr<Job>& held) {
  std::shared_ptr<Job> job = held.lock();
  if (!job || !job->query.request->cancelled) return job;
  job->answer.set_exception(std::make_exception_ptr(QueryCancelled()));
  return nullptr;
}

Pass::Pass(Store& store, Workload& workload, size_t stripe)
    : store_(store),
      workload_(workload),
      stripe_(stripe),
      tiles_(workload.tiles(stripe)),
      seat_words_(workload.seat_words(stripe)),
      stream_(store) {}

bool Pass::is_empty() const {
  return std::ranges::all_of(riders_, [](const Rider& rider) { return rider.job.expired(); });
}

Jobs Pass::jobs() const {
  Jobs all;
  for (const Rider& rider : riders_) {
    if (auto job = rider.job.lock()) all.push_back(std::move(job));
  }
  return all;
}

Seats Pass::seats() const {
  return {{static_cast<uint32_t*>(seats_.get()), seat_words_}, riders_.size()};
}

void Pass::board(const Jobs& jobs) {
  if (jobs.empty()) return;
  const size_t taken = riders_.size();
  std::vector<Query> queries;
  for (const auto& job : jobs) {
    riders_.push_back({job, steps_ + tiles_.size()});
    queries.push_back(job->query);
  }
  while (stream_.planned() < tiles_.size()) {
    stream_.plan(tiles_[(steps_ + stream_.planned()) % tiles_.size()]);
  }
  if (riders_.size() > capacity_) grow_seats(taken);
  workload_.board(stripe_, queries, seats().some(taken, jobs.size()));
  store_.device().wait();
}

void Pass::grow_seats(size_t taken) {
  capacity_ = std::min(std::bit_ceil(riders_.size()), workload_.max_batch());
  const size_t each = seat_words_ * sizeof(uint32_t);
  const std::shared_ptr<void> old = std::exchange(seats_, store_.seats().take(capacity_ * each));
  if (taken == 0) return;
  store_.device().copy(seats_.get(), old.get(), taken * each);
  store_.device().wait();
}

// The last rider takes each seat that is left, so that those in use stay together.
void Pass::clear_seats() {
  const Rows<uint32_t> words = seats().words;
  for (size_t seat = riders_.size(); seat-- > 0;) {
    if (Job::if_wanted(riders_[seat].job)) continue;
    const size_t last = riders_.size() - 1;
    riders_[seat] = riders_[last];
    riders_.pop_back();
    if (seat < last) store_.device().copy(words[seat], words[last], seat_words_ * sizeof(uint32_t));
  }
}

Pass::Outcome Pass::step() {
  Outcome outcome;
  if (riders_.empty()) return outcome;
  {
    const std::shared_ptr<void> memory = stream_.next();
    workload_.visit(stripe_, steps_ % tiles_.size(), memory, seats());
    store_.device().wait();
  }
  lap_visits_ += riders_.size();
  const uint64_t lap_steps = (steps_++ % tiles_.size()) + 1;
  finish(outcome);
  if (is_empty() || lap_steps == tiles_.size()) {
    outcome.batch = (std::exchange(lap_visits_, 0) + (lap_steps / 2)) / lap_steps;
  }
  return outcome;
}

void Pass::finish(Outcome& outcome) {
  const auto is_done = [&](size_t seat) {
    return seat < riders_.size() && riders_[seat].last_step == steps_;
  };
  for (size_t first = 0, end = 0; first < riders_.size(); first = ++end) {
    while (is_done(end)) ++end;
    if (end == first) continue;
    std::vector<Bytes> answers = workload_.finish(stripe_, seats().some(first, end - first));
    for (size_t seat = first; seat < end; ++seat) {
      if (auto job = riders_[seat].job.lock()) {
        outcome.jobs.push_back(std::move(job));
        outcome.answers.push_back(std::move(answers[seat - first]));
      }
    }
  }
  for (size_t seat = 0; seat < riders_.size(); ++seat) {
    if (is_done(seat)) riders_[seat].job.reset();
  }
}

}  // namespace blindfetch
