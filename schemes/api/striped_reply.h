// A reply that the batcher computes a stripe at a time.
#pragma once

#include <deque>

#include "schemes/api/scheme_server.h"

namespace blindfetch {

// The answers to a message of equal-sized queries: query by query, and within one, stripe by
// stripe. It queues more work only as its parts are taken, so a slow reader holds up no pass and
// two stripes' answers at most wait for it. The second is queued before the first is done, so that
// streams that shared one pass share the next.
class StripedReply final : public Reply {
 public:
  // `stripe_bytes` is the size of each stripe's answer.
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
