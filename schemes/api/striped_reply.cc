#include "schemes/api/striped_reply.h"

#include <algorithm>
#include <numeric>

namespace blindfetch {

StripedReply::StripedReply(Batcher& batcher, std::shared_ptr<PreparedDatabase> prepared,
                           Bytes message, size_t query_bytes, std::vector<size_t> stripe_bytes,
                           std::shared_ptr<const Bytes> keys)
    : batcher_(batcher),
      prepared_(std::move(prepared)),
      query_bytes_(query_bytes),
      stripe_bytes_(std::move(stripe_bytes)),
      queries_(message.size() / query_bytes),
      size_(queries_ * std::reduce(stripe_bytes_.begin(), stripe_bytes_.end())),
      request_(batcher.admit(std::move(message), std::move(keys),
                             std::min(size_, 2 * kStripeOutputBytes))) {
  queue_more();
}

Bytes StripedReply::next_part() {
  Bytes part = responses_.front().answer.get();
  responses_.pop_front();
  waiting_bytes_ -= part.size();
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
    queries.push_back(
        {queued_ % stripes,
         ByteView(request_->message).subspan(queued_ / stripes * query_bytes_, query_bytes_),
         request_});
  }
  if (queries.empty()) return;
  for (auto& pending : batcher_.submit(prepared_, queries))
    responses_.push_back(std::move(pending));
}

}  // namespace blindfetch
