// Answering a batch of XOR queries over some of the chunks.
#pragma once

#include "host/memory/slot_tiles.h"
#include "kernels/buffer.h"
#include "schemes/api/striped_evaluator.h"
#include "schemes/multiserver/chunks/params.h"

namespace blindfetch::chunks {

struct ChunkRange {
  std::vector<uint32_t> chunks;
  // Whether a query is a key, which the device expands. If not, it is the bits of the one chunk.
  bool by_keys;
  uint64_t reserved_bytes = 0;  // of the host's memory, for answers that are kept
};

struct Band {
  size_t selection_offset;  // within a seat
  uint64_t rows;
};

// What is kept for one stripe.
struct PreparedStripe {
  uint64_t columns;
  Tiles tiles;
  std::vector<Band> bands;  // one for each tile
};

class Evaluator final : public StripedEvaluator<PreparedStripe> {
 public:
  Evaluator(const DeviceContext& device_context, const std::shared_ptr<const Database>& database,
            const Params& params, std::span<const Stripe> stripes, ChunkRange range);

  size_t state_words(size_t stripe) const override;
  void begin_queries(size_t stripe, std::span<const Query> queries,
                     const BatchState& batch_state) override;
  void process_tile(size_t stripe, size_t tile, const Allocation& memory,
                    const BatchState& batch_state) override;
  std::vector<Bytes> end_queries(size_t stripe, const BatchState& batch_state) override;

 private:
  // A seat has a selection for each chunk, and then the sum.
  size_t sum_offset() const { return range_.chunks.size() * selection_bytes_; }

  ChunkRange range_;
  size_t selection_bytes_;  // in whole blocks of the cipher
  bool reads_every_row_;
  Reservation reservation_;
  Buffer<uint32_t> keys_;  // scratch
};

}  // namespace blindfetch::chunks
