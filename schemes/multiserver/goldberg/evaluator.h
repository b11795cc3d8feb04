// Answering a batch of `goldberg` queries: their shares times the database, under Strassen.
#pragma once

#include "host/memory/slot_tiles.h"
#include "kernels/buffer.h"
#include "kernels/strassen_tuner.h"
#include "schemes/api/striped_evaluator.h"
#include "schemes/multiserver/goldberg/params.h"

namespace blindfetch::goldberg {

// Throws kInput unless the message is whole queries of field elements.
void check_queries(const Params& params, ByteView message);

// What is kept for one stripe.
struct PreparedStripe {
  uint64_t columns;
  SlotTiles data;
  Tiles tiles = data.tiles();
  std::vector<OptionalMemory> prepared_sums{tiles.size()};  // for Strassen's first level
};

// The workload of `goldberg` on one device. A query has a field element for each row, and its
// answer is the sum of the rows, each times its element.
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
  // A plane is a row of the product: a factor for each row of data, and then a sum for each column.
  // A query over GF(2^16) has two, for its low and its high bytes; any other has one.
  Rows<uint8_t> planes(const BatchState& batch_state) const;
  size_t sums_start() const {
    return round_up(params_.rows() * tuner_.product().factor_bytes(), 64);
  }
  size_t sums_bytes(size_t stripe) const {
    return stripes_[stripe].columns * tuner_.product().sum_bytes();
  }

  Params params_;
  size_t planes_each_;
  StrassenTuner tuner_;
  Buffer<uint8_t> pair_;  // scratch for the sums of two planes, end to end
};

}  // namespace blindfetch::goldberg
