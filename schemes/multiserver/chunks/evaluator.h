// Answering a batch of XOR queries over some of the chunks.
#pragma once

#include "host/memory/slot_tiles.h"
#include "kernels/buffer.h"
#include "schemes/api/striped_evaluator.h"
#include "schemes/multiserver/chunks/params.h"

namespace blindfetch::chunks {

// The chunks that one evaluator scans, and the form of its queries.
struct ChunkRange {
  std::vector<uint32_t> chunks;
  // Whether a query is a key, which the device expands. If not, it is the bits of the chunks, end
  // to end.
  bool by_keys;
  uint64_t reserved_bytes = 0;  // of the host's memory, for answers that are kept
};

// The rows of one tile.
struct Band {
  size_t selection_offset;  // of their bits, in bytes from the start of a query's state
  uint64_t rows;
};

// What is kept for one stripe.
struct PreparedStripe {
  uint64_t columns;
  Tiles tiles;
  std::vector<Band> bands;  // one for each tile
};

// The workload of an XOR scheme on one device. A query's answer is the XOR of the rows that it
// selects from all the chunks of a range.
class Evaluator final : public StripedEvaluator<PreparedStripe> {
 public:
  // Makes the tiles of these stripes, for the chunks of `range`.
  Evaluator(const DeviceContext& device_context, const std::shared_ptr<const Database>& database,
            const Params& params, std::span<const Stripe> stripes, ChunkRange range);

  size_t state_words(size_t stripe) const override;
  void begin_queries(size_t stripe, std::span<const Query> queries,
                     const BatchState& batch_state) override;
  void process_tile(size_t stripe, size_t tile, const Allocation& memory,
                    const BatchState& batch_state) override;
  void end_queries(size_t stripe, std::span<const Query> queries, const BatchState& batch_state,
                   Answers& answers) override;

 private:
  // A query's state has a selection for each chunk, and then the sum.
  size_t sum_offset() const { return range_.chunks.size() * selection_bytes_; }

  SharedBytes aligned_selections(ByteView bits) const;

  ChunkRange range_;
  uint64_t chunk_rows_;
  size_t selection_bytes_;  // in whole blocks of the cipher
  bool reads_every_row_;
  Reservation reservation_;
  Buffer<uint32_t> keys_;  // scratch
};

}  // namespace blindfetch::chunks
