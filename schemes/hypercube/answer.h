// Answering a batch of hypercube queries: one ring product over the database for them all, then
// the later dimensions for each. Nothing returns to the host in between.
#pragma once

#include <optional>

#include "host/batcher.h"
#include "schemes/crypto/rlwe_evaluator.h"
#include "schemes/hypercube/import.h"

namespace blindfetch::hypercube {

// Turns queries into a ciphertext for each selection bit.
class Selector {
 public:
  virtual ~Selector() = default;

  // Its working memory for each query of a batch.
  virtual size_t scratch_bytes() const { return 0; }
  virtual void select(std::span<const Query> queries, const Polys& selections) = 0;
};

using SelectorFactory = std::unique_ptr<Selector> (*)(Device& device, const Params& params,
                                                      rlwe::Evaluator& evaluator);

class Answerer final : public Workload {
 public:
  // Imports each stripe, unless `dynamic`: then every pass reads and transforms the file.
  Answerer(Device& device, std::shared_ptr<const Database> database, Params params,
           std::vector<Stripe> stripes, bool dynamic, SelectorFactory make_selector,
           const Yield& yield);

  size_t max_batch() const override { return max_batch_; }
  std::vector<Bytes> run(size_t stripe, std::span<const Query> queries) override;

 private:
  void import(const Yield& yield);
  size_t affordable_batch() const;
  RingMatrix first_matrix(size_t stripe) const;
  // Transforms plaintexts into scratch memory and multiplies by them.
  void multiply_now(const Polys& to, const Polys& selections, const Plaintexts& plaintexts,
                    Output output);
  void fold_first(size_t stripe, const Polys& sums, const Polys& selections);
  void fold_rest(const Polys& sums, const Polys& selections, ByteSpan answer);

  Device& device_;
  std::shared_ptr<const Database> database_;
  Params params_;
  std::vector<Stripe> stripes_;
  rlwe::Evaluator evaluator_;
  std::unique_ptr<Selector> selector_;
  std::optional<TileReader> tiles_;  // where dynamic
  Buffer<uint32_t> imported_;        // where not: each stripe's matrix, end to end
  size_t max_batch_;

  // Scratch, sized by the largest batch so far.
  Buffer<uint32_t> selections_;
  Buffer<uint32_t> sums_;
  Buffer<uint32_t> later_sums_;
  Buffer<uint32_t> matrix_;
  Buffer<uint8_t> compact_;
};

}  // namespace blindfetch::hypercube
