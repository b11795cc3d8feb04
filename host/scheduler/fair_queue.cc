#include "host/scheduler/fair_queue.h"

#include <ranges>

namespace blindfetch {

void FairQueue::push(const Jobs& jobs, const Flow& flow) {
  if (jobs.empty()) return;
  const auto [last, is_new] = last_tags_.try_emplace(flow.id, least_tag());
  const uint64_t step = flow.streams();
  for (const auto& job : jobs) {
    job->is_backlog = !is_new;
    entries_.emplace(last->second += step,
                     Entry{job, job->shard.get(), job->stripe, flow.id, job->is_backlog});
  }
}

void FairQueue::push_front(const Jobs& jobs) {
  constexpr uint64_t kNoFlow = UINT64_MAX;
  for (const auto& job : std::views::reverse(jobs)) {
    entries_.emplace_hint(begin(), least_tag(),
                          Entry{job, job->shard.get(), job->stripe, kNoFlow, job->is_backlog});
  }
}

FairQueue::Iterator FairQueue::erase(Iterator entry) {
  const auto last = last_tags_.find(entry->second.flow);
  if (last != last_tags_.end() && last->second == entry->first) last_tags_.erase(last);
  return entries_.erase(entry);
}

}  // namespace blindfetch
