#include "schemes/striped_reply.h"

#include <numeric>

namespace blindfetch {

StripedReply::StripedReply(Batcher& batcher, std::shared_ptr<Batcher::Lane> lane, Bytes message,
                           size_t query_bytes, std::vector<size_t> stripe_bytes,
                           std::shared_ptr<const Bytes> keys)
    : batcher_(batcher),
      lane_(std::move(lane)),
      message_(std::make_shared<const Bytes>(std::move(message))),
      keys_(std::move(keys)),
      query_bytes_(query_bytes),
      stripe_bytes_(std::move(stripe_bytes)) {
  queue_more();
}

uint64_t StripedReply::size() const {
  return message_->size() / query_bytes_ * std::reduce(stripe_bytes_.begin(), stripe_bytes_.end());
}

Bytes StripedReply::next_part() {
  Bytes part = tickets_.front().answer.get();
  tickets_.pop_front();
  waiting_bytes_ -= part.size();
  if (waiting_bytes_ <= kStripeOutputBytes) queue_more();
  return part;
}

void StripedReply::queue_more() {
  const size_t stripes = stripe_bytes_.size();
  std::vector<Query> queries;
  for (; queued_ < message_->size() / query_bytes_ * stripes; ++queued_) {
    const size_t bytes = stripe_bytes_[queued_ % stripes];
    if (waiting_bytes_ > 0 && waiting_bytes_ + bytes > 2 * kStripeOutputBytes) break;
    waiting_bytes_ += bytes;
    queries.push_back({queued_ % stripes,
                       ByteView(*message_).subspan(queued_ / stripes * query_bytes_, query_bytes_),
                       message_, keys_});
  }
  if (queries.empty()) return;
  for (auto& ticket : batcher_.submit(lane_, queries)) tickets_.push_back(std::move(ticket));
}

}  // namespace blindfetch
