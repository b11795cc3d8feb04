// Answering a batch of `dpf` keys on one device.
#pragma once

#include "host/memory/buffer_pool.h"
#include "host/memory/slot_tiles.h"
#include "schemes/api/striped_evaluator.h"
#include "schemes/multiserver/dpf/params.h"

namespace blindfetch::dpf {

// What is kept for one stripe.
struct PreparedStripe {
  uint64_t columns;
  SlotTiles cut;
  Tiles tiles;
};

// A query's state is its key and its sum. A whole selection would be megabytes, so keys are
// expanded for a band of rows at a time, just before the product over those.
class Evaluator final : public StripedEvaluator<PreparedStripe> {
 public:
  // Makes the tiles of these stripes.
  Evaluator(const DeviceContext& device_context, const std::shared_ptr<const Database>& database,
            const Params& params, std::span<const Stripe> stripes);

  size_t state_words(size_t stripe) const override;
  void begin_queries(size_t stripe, std::span<const Query> queries,
                     const BatchState& batch_state) override;
  void process_tile(size_t stripe, size_t tile, const Allocation& memory,
                    const BatchState& batch_state) override;
  void end_queries(size_t stripe, std::span<const Query> queries, const BatchState& batch_state,
                   Answers& answers) override;

 private:
  Rows<uint8_t> sums_of(const BatchState& batch_state) const;

  BufferPool& pool_;  // of the selections, so that all a device's databases share them
  Params params_;
  uint64_t most_selection_bytes_;  // of all a batch's queries for one band
};

}  // namespace blindfetch::dpf
