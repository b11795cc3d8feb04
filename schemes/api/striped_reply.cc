#include "schemes/api/striped_reply.h"

#include <algorithm>
#include <numeric>

namespace blindfetch {

StripedReply::StripedReply(Batcher& batcher, std::shared_ptr<PreparedDatabase> prepared,
                           Request request, size_t query_bytes, std::vector<size_t> stripe_bytes,
                           SharedBytes keys)
    : batcher_(batcher),
      prepared_(std::move(prepared)),
      request_(std::move(request)),
      query_bytes_(query_bytes),
      stripe_bytes_(std::move(stripe_bytes)),
      keys_(std::move(keys)),
      queries_(request_.message.size() / query_bytes),
      size_(queries_ * std::reduce(stripe_bytes_.begin(), stripe_bytes_.end())) {
  queue_more();
}

uint64_t StripedReply::most_held(size_t queries, std::span<const size_t> stripe_bytes) {
  return std::min(queries * std::reduce(stripe_bytes.begin(), stripe_bytes.end()),
                  2 * kStripeOutputBytes);
}

std::optional<SharedBytes> StripedReply::poll_part(const Waker& wake) {
  std::optional<SharedBytes> part = jobs_.front()->answer.poll(wake);
  if (!part) return part;
  part = part->slice(0, stripe_bytes_[(queued_ - jobs_.size()) % stripe_bytes_.size()]);
  jobs_.pop_front();
  waiting_bytes_ -= part->size();
  if (waiting_bytes_ <= kStripeOutputBytes) queue_more();
  return part;
}

void StripedReply::queue_more() {
  const size_t stripes = stripe_bytes_.size();
  std::vector<Query> queries;
  for (; queued_ < queries_ * stripes; ++queued_) {
    const size_t bytes = stripe_bytes_[queued_ % stripes];
    if (waiting_bytes_ > 0 && waiting_bytes_ + bytes > 2 * kStripeOutputBytes) break;
    waiting_bytes_ += bytes;
    queries.push_back({queued_ % stripes,
                       request_.message.slice(queued_ / stripes * query_bytes_, query_bytes_),
                       keys_});
  }
  if (queries.empty()) return;
  std::ranges::move(batcher_.submit(prepared_, queries, request_.flow), std::back_inserter(jobs_));
}

}  // namespace blindfetch
