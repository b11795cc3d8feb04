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
  // Queues the first work for a request, whose message must be whole, validated queries of
  // `query_bytes` each. `stripe_bytes` has how many of the first bytes of each stripe's answer to
  // one query belong to the reply. The evaluator finds `keys` in each Query.
  StripedReply(Batcher& batcher, std::shared_ptr<PreparedDatabase> prepared, Request request,
               size_t query_bytes, std::vector<size_t> stripe_bytes, SharedBytes keys = {});

  // Returns what Session::answer_bytes should for a reply to this many queries.
  static uint64_t most_held(size_t queries, std::span<const size_t> stripe_bytes);

  uint64_t size() const override { return size_; }
  std::optional<SharedBytes> poll_part(const Waker& wake) override;

 private:
  void queue_more();

  Batcher& batcher_;
  std::shared_ptr<PreparedDatabase> prepared_;
  Request request_;
  size_t query_bytes_;
  std::vector<size_t> stripe_bytes_;
  SharedBytes keys_;
  size_t queries_;
  uint64_t size_;
  size_t queued_ = 0;
  size_t waiting_bytes_ = 0;  // of the answers that `jobs_` stand for
  std::deque<std::shared_ptr<Job>> jobs_;
};

}  // namespace blindfetch
