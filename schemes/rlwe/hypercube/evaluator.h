// Answering a batch of hypercube queries: one ring product over the database for them all, then
// the later dimensions for each. Nothing returns to the host in between.
#pragma once

#include "crypto/rlwe/evaluator.h"
#include "schemes/api/striped_evaluator.h"
#include "schemes/rlwe/hypercube/import.h"

namespace blindfetch::hypercube {

// Turns queries into a ciphertext for each selection bit.
class Selector {
 public:
  virtual ~Selector() = default;

  // Returns the working memory that it needs for each query of a batch.
  virtual size_t scratch_bytes() const { return 0; }

  // Writes each query's ciphertexts to `selections`, which has two rows for each query and a column
  // for each selection bit.
  virtual void select(std::span<const Query> queries, const Polys& selections) = 0;
};

// Makes the selector of one device. The arguments outlive it.
using SelectorFactory = std::unique_ptr<Selector> (*)(const MemoryManager& memory_manager,
                                                      const Params& params,
                                                      rlwe::Evaluator& evaluator);

// The workload of a hypercube scheme on one device. A scan folds the first dimension, and
// `end_queries` folds the rest.
class Evaluator final : public StripedEvaluator<eval_keys::BlockStripe> {
 public:
  // Imports these stripes, unless `dynamic` is set: then every scan reads and transforms the file.
  // If `database` is null, `dynamic` must be set, and each query is followed by its own slots.
  Evaluator(const DeviceContext& device_context, std::shared_ptr<const Database> database,
            Params params, std::span<const Stripe> stripes, bool dynamic,
            SelectorFactory make_selector);

  uint64_t least_work_bytes() const override;
  size_t state_words(size_t stripe) const override;
  void begin_queries(size_t stripe, std::span<const Query> queries,
                     const BatchState& batch_state) override;
  void process_tile(size_t stripe, size_t tile, const Allocation& memory,
                    const BatchState& batch_state) override;
  void end_queries(size_t stripe, std::span<const Query> queries, const BatchState& batch_state,
                   Answers& answers) override;

 private:
  // A query's state has a ciphertext for each selection, and then the first dimension's sums.
  struct QueryState {
    Polys selections;
    Polys sums;
  };

  size_t sum_count(size_t stripe) const { return params_.groups(0) * stripes_[stripe].width; }
  QueryState query_state(size_t stripe, const BatchState& batch_state) const;
  // If a block has all the rows, no other block adds to its sums.
  bool has_all_rows(const eval_keys::Block& block) const {
    return block.rows == params_.shape().dimensions[0];
  }
  void multiply_slots(const ByteSource& slots, const eval_keys::Block& block,
                      const QueryState& all);
  // Transforms plaintexts into scratch memory and multiplies by them.
  void multiply_now(const Polys& to, const Polys& selections, const Plaintexts& plaintexts,
                    Output output);
  // Folds the later dimensions of one query, and returns the ciphertexts of its answer.
  Polys fold_rest(const Polys& sums, const Polys& selections);

  std::shared_ptr<const Database> database_;
  Params params_;
  rlwe::Evaluator evaluator_;
  std::unique_ptr<Selector> selector_;
  std::unique_ptr<BlockReader> reader_;  // where dynamic

  // Scratch.
  Buffer<uint32_t> later_sums_;
  Buffer<uint32_t> matrix_;
  Buffer<uint8_t> compact_;
};

}  // namespace blindfetch::hypercube
