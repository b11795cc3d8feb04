// Answering a batch of `lwe` queries: one word product, with a little ring arithmetic round it.
#pragma once

#include <optional>

#include "host/memory/slot_tiles.h"
#include "schemes/api/striped_evaluator.h"
#include "schemes/lwe/prepare.h"
#include "schemes/lwe/selector.h"

namespace blindfetch::lwe {

// Throws kInput unless the message is whole queries whose keys' coefficients are all reduced.
void check_queries(const Params& params, ByteView message);

// What is kept for one stripe.
struct PreparedStripe {
  // The part of the matrix that a tile holds, and the first of the state's words that multiply it.
  struct Block {
    uint64_t first_word;
    uint64_t rows;
    Stripe columns;  // within the stripe
  };

  uint64_t groups() const { return columns / kDegree; }

  uint64_t columns;
  uint64_t first_bucket;
  uint64_t buckets;
  Tiles tiles;                   // those of the data, and then of the packing rows
  std::vector<Block> blocks;     // one for each tile
  Buffer<uint32_t> last_digits;  // for each group, the factor of the conjugation key
  Buffer<uint32_t> masks;        // a word for each column, where there are levels
  Bytes preamble;                // the same masks, as a stream with no levels is sent them
};

// The workload of `lwe` on one device. A scan multiplies each query's selection words by the data,
// and its rotation key by the packing rows. Queries with the matrix's levels and queries with none
// share scans, and are told apart by their sizes. The answer to one with none is the bodies of all
// the stripe's columns.
class Evaluator final : public StripedEvaluator<PreparedStripe> {
 public:
  // Prepares the device's stripes, or takes their packing rows from the cache.
  Evaluator(const DeviceContext& device_context, const Matrix& matrix, const Striping& striping);

  // Returns the masks of the stripe's columns, packed for a preamble.
  Bytes metadata(size_t stripe) const override { return stripes_[stripe].preamble; }

  size_t spare_positions() const override { return spare_positions_; }
  uint64_t least_work_bytes() const override;
  size_t state_words(size_t stripe) const override;
  void begin_queries(size_t stripe, std::span<const Query> queries,
                     const BatchState& batch_state) override;
  void process_tile(size_t stripe, size_t tile, const Allocation& memory,
                    const BatchState& batch_state) override;
  void end_queries(size_t stripe, std::span<const Query> queries, const BatchState& batch_state,
                   Answers& answers) override;

 private:
  // A query's state has a word for each packing row and each row of the stripe's buckets, and then
  // a sum for each column.
  size_t sums_start(const PreparedStripe& part) const {
    return round_up(kPackingRows + (part.buckets * params_.rows()), 16);
  }

  bool has_levels(const Query& query) const {
    return selector_ && query.bytes.size() == params_.query_bytes();
  }

  void add_data(MemoryManager& memory_manager, const Matrix& matrix, const Stripe& stripe);
  void add_packing_rows(const DeviceContext& device_context, const Matrix& matrix,
                        std::span<const Stripe> stripes);
  template <class Visit>
  void for_each_kind(std::span<const Query> queries, Visit visit) const;
  void unpack(const PreparedStripe& part, std::span<const Query> queries, Rows<uint32_t> keys,
              Rows<uint32_t> selections);

  Params params_;
  DeviceRing ring_;
  Buffer<uint32_t> powers_of_256_;
  RoundedReader reader_;
  std::optional<Selector> selector_;  // if the matrix has levels
  size_t spare_positions_ = 0;

  // Scratch, sized by the most queries that have begun or ended at once.
  Buffer<uint8_t> packed_;
  Buffer<uint32_t> keys_;
  Buffer<uint32_t> polys_;
};

}  // namespace blindfetch::lwe
