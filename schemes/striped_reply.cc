#include "schemes/striped_reply.h"

#include <numeric>

#include "host/slot_matrix.h"

namespace blindfetch {

StripedReply::StripedReply(Batcher& batcher, std::shared_ptr<Batcher::Lane> lane, Bytes message,
                           size_t query_bytes, std::vector<size_t> stripe_bytes)
    : batcher_(batcher),
      lane_(std::move(lane)),
      message_(std::make_shared<const Bytes>(std::move(message))),
      query_bytes_(query_bytes),
      stripe_bytes_(std::move(stripe_bytes)) {
  queue_more();
}

uint64_t StripedReply::size() const {
  return message_->size() / query_bytes_ * std::reduce(stripe_bytes_.begin(), stripe_bytes_.end());
}

Bytes StripedReply::next_part() {
  if (tickets_.empty()) queue_more();
  Bytes part = tickets_.front().answer.get();
  tickets_.pop_front();
  return part;
}

void StripedReply::queue_more() {
  const size_t stripes = stripe_bytes_.size();
  std::vector<Batcher::Query> queries;
  for (size_t output = 0; queued_ < message_->size() / query_bytes_ * stripes; ++queued_) {
    output += stripe_bytes_[queued_ % stripes];
    if (output > kStripeOutputBytes && !queries.empty()) break;
    queries.push_back(
        {queued_ % stripes, message_,
         ByteView(*message_).subspan(queued_ / stripes * query_bytes_, query_bytes_)});
  }
  for (auto& ticket : batcher_.submit(lane_, queries)) tickets_.push_back(std::move(ticket));
}

}  // namespace blindfetch
