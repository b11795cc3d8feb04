// Answering a batch of `lwe` queries: one word product, with a little ring arithmetic round it.
#pragma once

#include "host/memory/slot_tiles.h"
#include "kernels/buffer.h"
#include "schemes/api/striped_evaluator.h"
#include "schemes/lwe/prepare.h"

namespace blindfetch::lwe {

// Throws kInput unless the message is whole queries whose keys' coefficients are all reduced.
void check_queries(const Params& params, ByteView message);

// What is kept for one stripe.
struct PreparedStripe {
  Stripe stripe;
  SlotTiles data;
  Tiles tiles;                   // those of the data, and then of the packing rows
  std::vector<Stripe> ranges;    // the columns of each tile of packing rows
  Buffer<uint32_t> last_digits;  // for each group, the factor of the conjugation key
  Bytes mask;                    // this stripe's part of the preamble
};

// The workload of `lwe` on one device. A scan multiplies each query's selection words by the data,
// and its rotation key by the packing rows.
class Evaluator final : public StripedEvaluator<PreparedStripe> {
 public:
  // Prepares these stripes, or takes their packing rows from the cache.
  Evaluator(const DeviceContext& device_context, const std::shared_ptr<const Database>& database,
            const Params& params, std::span<const Stripe> stripes);

  // Returns the stripe's part of the mask, which is the stream's preamble.
  Bytes metadata(size_t stripe) const override { return stripes_[stripe].mask; }

  size_t spare_positions() const override { return spare_positions_; }
  uint64_t least_work_bytes() const override;
  size_t state_words(size_t stripe) const override;
  void begin_queries(size_t stripe, std::span<const Query> queries,
                     const BatchState& batch_state) override;
  void process_tile(size_t stripe, size_t tile, const Allocation& memory,
                    const BatchState& batch_state) override;
  void end_queries(size_t stripe, const BatchState& batch_state, Answers& answers) override;

 private:
  // A query's state has a word for each packing row and each row of data, and then a sum for each
  // column.
  size_t sums_start() const { return round_up(kPackingRows + params_.rows(), 16); }

  Params params_;
  DeviceRing ring_;
  Buffer<uint32_t> powers_of_256_;
  size_t spare_positions_ = 0;

  // Scratch, sized by the most queries that have begun or ended at once.
  Buffer<uint8_t> packed_;
  Buffer<uint32_t> keys_;
  Buffer<uint32_t> polys_;
};

}  // namespace blindfetch::lwe
