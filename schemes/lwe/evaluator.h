// Answering a batch of `lwe` queries: one word product, with a little ring arithmetic round it.
#pragma once

#include "host/memory/slot_tiles.h"
#include "kernels/buffer.h"
#include "schemes/api/striped_evaluator.h"
#include "schemes/lwe/prepare.h"

namespace blindfetch::lwe {

// Refuses anything but whole queries with reduced keys.
void check_queries(const Params& params, ByteView message);

// What is kept for one stripe.
struct PreparedStripe {
  Stripe stripe;
  SlotTiles data;
  Tiles tiles;                   // those of the data, and then of the packing rows
  std::vector<Stripe> ranges;    // the columns of each of the latter
  Buffer<uint32_t> last_digits;  // a factor for each group of columns
  Bytes mask;
};

class Evaluator final : public StripedEvaluator<PreparedStripe> {
 public:
  Evaluator(const DeviceContext& device_context, const std::shared_ptr<const Database>& database,
            const Params& params, std::span<const Stripe> stripes);

  // A stripe's share of the preamble, which is the first half of every reply.
  Bytes metadata(size_t stripe) const override { return stripes_[stripe].mask; }

  uint64_t least_work_bytes() const override;
  size_t state_words(size_t stripe) const override;
  void begin_queries(size_t stripe, std::span<const Query> queries,
                     const BatchState& batch_state) override;
  void process_tile(size_t stripe, size_t tile, const Allocation& memory,
                    const BatchState& batch_state) override;
  std::vector<Bytes> end_queries(size_t stripe, const BatchState& batch_state) override;

 private:
  // A seat has a word for each packing row and each row of data, and then a sum for each column.
  size_t sums_start() const { return round_up(kPackingRows + params_.rows(), 16); }

  Params params_;
  DeviceRing ring_;
  Buffer<uint32_t> powers_of_256_;

  // Scratch, sized by the most queries that have boarded or finished at once.
  Buffer<uint8_t> packed_;
  Buffer<uint32_t> keys_;
  Buffer<uint32_t> polys_;
};

}  // namespace blindfetch::lwe
