// A reply that the batcher computes a stripe at a time.
#pragma once

#include <deque>

#include "schemes/api/scheme_server.h"

namespace blindfetch {

// The answers to a message of equal-sized queries: query by query, and within one, stripe by
// stripe. It queues more work only as its parts are taken, so a slow reader delays no scan, and the
// answers that wait for it fill at most twice kStripeOutputBytes. Later work is queued before
// earlier work is done, so that streams that shared one scan also share the next.
class StripedReply final : public Reply {
 public:
  // Queues the first work for `message`, which must be whole, validated queries of `query_bytes`
  // each. `stripe_bytes` has the size of each stripe's answer to one query. The evaluator finds
  // `keys` in each query's Request. Throws QueueFull if the batcher has no room.
  StripedReply(Batcher& batcher, std::shared_ptr<PreparedDatabase> prepared, Bytes message,
               size_t query_bytes, std::vector<size_t> stripe_bytes,
               std::shared_ptr<const Bytes> keys = nullptr);

  uint64_t size() const override { return size_; }
  Bytes next_part() override;
  void cancel() override { request_->cancelled = true; }

 private:
  void queue_more();

  Batcher& batcher_;
  std::shared_ptr<PreparedDatabase> prepared_;
  size_t query_bytes_;
  std::vector<size_t> stripe_bytes_;
  size_t queries_;
  uint64_t size_;
  std::shared_ptr<Request> request_;
  size_t queued_ = 0;
  size_t waiting_bytes_ = 0;  // of the answers that `responses_` stand for
  std::deque<Batcher::PendingResponse> responses_;
};

}  // namespace blindfetch
