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

Scan::Scan(MemoryManager& memory_manager, Workload& workload, size_t stripe)
    : memory_manager_(memory_manager),
      workload_(workload),
      stripe_(stripe),
      tiles_(workload.tiles(stripe)),
      state_words_(workload.state_words(stripe)),
      stream_(memory_manager) {}

bool Scan::is_empty() const {
  return std::ranges::all_of(active_queries_,
                             [](const ActiveQuery& active) { return active.job.expired(); });
}

Jobs Scan::jobs() const {
  Jobs all;
  for (const ActiveQuery& active : active_queries_) {
    if (auto job = active.job.lock()) all.push_back(std::move(job));
  }
  return all;
}

BatchState Scan::batch_state() const {
  return {{batch_state_.data<uint32_t>(), state_words_}, active_queries_.size()};
}

void Scan::begin_queries(const Jobs& jobs) {
  if (jobs.empty()) return;
  const size_t taken = active_queries_.size();
  std::vector<Query> queries;
  for (const auto& job : jobs) {
    active_queries_.push_back({job, steps_ + tiles_.size()});
    queries.push_back(job->query);
  }
  while (stream_.planned() < tiles_.size()) {
    stream_.plan(tiles_[(steps_ + stream_.planned()) % tiles_.size()]);
  }
  if (active_queries_.size() > capacity_) grow_state(taken);
  workload_.begin_queries(stripe_, queries, batch_state().some(taken, jobs.size()));
  memory_manager_.device().wait();
}

// Reallocates the batch's state, and keeps its first `taken` rows.
void Scan::grow_state(size_t taken) {
  capacity_ = std::min(std::bit_ceil(active_queries_.size()), workload_.max_batch());
  const size_t each = state_words_ * sizeof(uint32_t);
  const Allocation old =
      std::exchange(batch_state_, memory_manager_.batch_state().take(capacity_ * each));
  if (taken == 0) return;
  memory_manager_.device().copy(batch_state_.data(), old.data(), taken * each);
  memory_manager_.device().wait();
}

// Moves the last active query into each freed position, so that the rows in use stay contiguous.
void Scan::remove_finished() {
  const Rows<uint32_t> words = batch_state().words;
  for (size_t position = active_queries_.size(); position-- > 0;) {
    if (Job::if_wanted(active_queries_[position].job)) continue;
    const size_t last = active_queries_.size() - 1;
    active_queries_[position] = active_queries_[last];
    active_queries_.pop_back();
    if (position < last)
      memory_manager_.device().copy(words[position], words[last], state_words_ * sizeof(uint32_t));
  }
}

Scan::Outcome Scan::step() {
  Outcome outcome;
  if (active_queries_.empty()) return outcome;
  {
    const Allocation memory = stream_.next();
    workload_.process_tile(stripe_, steps_ % tiles_.size(), memory, batch_state());
    memory_manager_.device().wait();
  }
  cycle_visits_ += active_queries_.size();
  const uint64_t cycle_steps = (steps_++ % tiles_.size()) + 1;
  end_queries(outcome);
  if (is_empty() || cycle_steps == tiles_.size()) {
    outcome.batch = (std::exchange(cycle_visits_, 0) + (cycle_steps / 2)) / cycle_steps;
  }
  return outcome;
}

// Ends the queries that have seen every tile, with one call for each run of adjacent positions.
void Scan::end_queries(Outcome& outcome) {
  const auto is_done = [&](size_t position) {
    return position < active_queries_.size() && active_queries_[position].last_step == steps_;
  };
  for (size_t first = 0, end = 0; first < active_queries_.size(); first = ++end) {
    while (is_done(end)) ++end;
    if (end == first) continue;
    std::vector<Bytes> answers =
        workload_.end_queries(stripe_, batch_state().some(first, end - first));
    for (size_t position = first; position < end; ++position) {
      if (auto job = active_queries_[position].job.lock()) {
        outcome.jobs.push_back(std::move(job));
        outcome.answers.push_back(std::move(answers[position - first]));
      }
    }
  }
  for (size_t position = 0; position < active_queries_.size(); ++position) {
    if (is_done(position)) active_queries_[position].job.reset();
  }
}

}  // namespace blindfetch
