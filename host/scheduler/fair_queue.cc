#include "host/scheduler/fair_queue.h"

#include <ranges>

namespace blindfetch {

void FairQueue::push(const Jobs& jobs, const Flow& flow) {
  if (jobs.empty()) return;
  uint64_t& tag = last_tags_.try_emplace(flow.id, least_tag()).first->second;
  const uint64_t step = flow.streams();
  for (const auto& job : jobs) {
    entries_.emplace(tag += step, Entry{job, job->shard.get(), job->stripe, flow.id});
  }
}

void FairQueue::push_front(const Jobs& jobs) {
  constexpr uint64_t kNoFlow = UINT64_MAX;
  for (const auto& job : std::views::reverse(jobs)) {
    entries_.emplace_hint(begin(), least_tag(), Entry{job, job->shard.get(), job->stripe, kNoFlow});
  }
}

FairQueue::Iterator FairQueue::erase(Iterator entry) {
  const auto last = last_tags_.find(entry->second.flow);
  if (last != last_tags_.end() && last->second == entry->first) last_tags_.erase(last);
  return entries_.erase(entry);
}

}  // namespace blindfetch
