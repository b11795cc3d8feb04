#include "host/scheduler/scan.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace blindfetch {

Scan::Scan(MemoryManager& memory_manager, MessagePool& pool, Workload& workload, size_t stripe)
    : memory_manager_(memory_manager),
      pool_(pool),
      workload_(workload),
      stripe_(stripe),
      tiles_(workload.tiles(stripe)),
      state_words_(workload.state_words(stripe)),
      stream_(memory_manager) {}

bool Scan::is_empty() const {
  return std::ranges::all_of(active_queries_,
                             [](const ActiveQuery& active) { return active.job.expired(); });
}

size_t Scan::backlog_allowed() const {
  return workload_.max_batch() - workload_.spare_positions() -
         static_cast<size_t>(std::ranges::count(active_queries_, true, &ActiveQuery::is_backlog));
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

void Scan::begin_queries(Jobs jobs) {
  if (jobs.empty()) return;
  begun_ = std::move(jobs);
  // Queries that lie side by side in the host are then uploaded together.
  std::ranges::sort(begun_, {}, [](const auto& job) { return job->query.bytes.data(); });
  const size_t taken = active_queries_.size();
  std::vector<Query> queries;
  queries.reserve(begun_.size());
  for (const auto& job : begun_) {
    active_queries_.push_back({job, tiles_done_ + tiles_.size(), job->is_backlog});
    queries.push_back(job->query);
  }
  while (stream_.planned() < tiles_.size()) {
    stream_.plan(tiles_[(tiles_done_ + stream_.planned()) % tiles_.size()]);
  }
  if (active_queries_.size() > capacity_) grow_state(taken);
  workload_.begin_queries(stripe_, queries, batch_state().some(taken, queries.size()));
}

// Reallocates the batch's state, and keeps its first `taken` rows. Only the compute stream uses
// such memory, so it can go back to its pool while work on it is still queued.
void Scan::grow_state(size_t taken) {
  capacity_ = std::min(std::bit_ceil(active_queries_.size()), workload_.max_batch());
  const size_t each = state_words_ * sizeof(uint32_t);
  const Allocation old =
      std::exchange(batch_state_, memory_manager_.batch_state().take(capacity_ * each));
  if (taken > 0) memory_manager_.device().copy(batch_state_.data(), old.data(), taken * each);
}

// Moves the last active query into each freed position, so that the rows in use stay contiguous.
void Scan::remove_finished() {
  const Rows<uint32_t> words = batch_state().words;
  for (size_t position = active_queries_.size(); position-- > 0;) {
    if (!active_queries_[position].job.expired()) continue;
    const size_t last = active_queries_.size() - 1;
    active_queries_[position] = active_queries_[last];
    active_queries_.pop_back();
    if (position < last)
      memory_manager_.device().copy(words[position], words[last], state_words_ * sizeof(uint32_t));
  }
}

Scan::Step Scan::step(bool long_step) {
  Step step{{pool_, memory_manager_.transfers()}};
  if (!active_queries_.empty()) {
    const uint64_t start = tiles_done_;
    const uint64_t first_end = std::ranges::min(active_queries_, {}, &ActiveQuery::end).end;
    const bool goes_on = long_step && is_next_tile_on_gpu();
    do {
      process_tile();
    } while (goes_on && is_next_tile_on_gpu() && tiles_done_ < first_end &&
             tiles_done_ % tiles_.size() != 0);
    step.is_whole_batch = goes_on && tiles_done_ - start == tiles_.size();
    cycle_visits_ += active_queries_.size() * (tiles_done_ - start);
    end_queries(step);
  }
  step.transfers = memory_manager_.transfers().end_step();
  // Only now are they not to be failed or requeued with the scan.
  for (ActiveQuery& active : active_queries_) {
    if (active.end == tiles_done_) active.job.reset();
  }
  step.begun = std::exchange(begun_, {});
  if (cycle_visits_ > 0 && (is_empty() || tiles_done_ % tiles_.size() == 0)) {
    const uint64_t cycle_tiles = ((tiles_done_ - 1) % tiles_.size()) + 1;
    step.batch = (std::exchange(cycle_visits_, 0) + (cycle_tiles / 2)) / cycle_tiles;
  }
  return step;
}

bool Scan::is_next_tile_on_gpu() const {
  const std::shared_ptr<Tile>& tile = tiles_[tiles_done_ % tiles_.size()];
  return memory_manager_.is_gpu() && tile && tile->on_device;
}

void Scan::process_tile() {
  const bool is_resident = is_next_tile_on_gpu();
  const Allocation memory = stream_.next();
  workload_.process_tile(stripe_, tiles_done_ % tiles_.size(), memory, batch_state());
  if (memory && !is_resident) memory_manager_.device().wait();  // before its buffer is used again
  ++tiles_done_;
}

// Ends the queries that have seen every tile, with one call for each run of adjacent positions.
void Scan::end_queries(Step& step) {
  const auto done_at = [&](size_t position) {
    const bool is_done =
        position < active_queries_.size() && active_queries_[position].end == tiles_done_;
    return is_done ? active_queries_[position].job.lock() : nullptr;
  };
  for (size_t first = 0; first < active_queries_.size(); ++first) {
    std::vector<Query> queries;
    while (std::shared_ptr<Job> job = done_at(first + queries.size())) {
      queries.push_back(job->query);
      step.answered.push_back(std::move(job));
    }
    if (queries.empty()) continue;
    workload_.end_queries(stripe_, queries, batch_state().some(first, queries.size()),
                          step.answers);
    first += queries.size();
  }
}

}  // namespace blindfetch
