// Answering a batch of `fold` queries. The last unfolding is delayed and never done: a ring product
// sums each group's rows under the root's right child, and only those sums meet the left child.
#pragma once

#include "schemes/api/striped_evaluator.h"
#include "schemes/rlwe/eval_keys/blocks.h"
#include "schemes/rlwe/fold/unfold.h"

namespace blindfetch::fold {

// The workload of `fold` on one device. A stripe is a range of the plaintexts of each row.
class Evaluator final : public StripedEvaluator<eval_keys::BlockStripe> {
 public:
  // Imports these stripes, or takes them from the cache.
  Evaluator(const DeviceContext& device_context, std::shared_ptr<const Database> database,
            Params params, std::span<const Stripe> stripes);

  uint64_t least_work_bytes() const override;
  size_t state_words(size_t stripe) const override;
  void begin_queries(size_t stripe, std::span<const Query> queries,
                     const BatchState& batch_state) override;
  void process_tile(size_t stripe, size_t tile, const Allocation& memory,
                    const BatchState& batch_state) override;
  void end_queries(size_t stripe, std::span<const Query> queries, const BatchState& batch_state,
                   Answers& answers) override;

 private:
  // A root with no children stands in `right`, and then there is no `left` and no key.
  struct QueryState {
    Polys totals;  // room for a product of each plaintext of the stripe
    Polys right;
    Polys left;  // room for multipliers
    Polys key;
  };

  bool has_children() const { return params_.shape().depth > 0; }
  size_t state_columns(size_t stripe) const;
  QueryState query_state(size_t stripe, const BatchState& batch_state) const;

  Params params_;
  Unfolder unfolder_;
  uint64_t widest_block_ = 0;

  // Scratch.
  Buffer<uint32_t> sums_;
  Buffer<uint8_t> compact_;
};

}  // namespace blindfetch::fold
