// A matrix of plaintexts in rectangles. It has a row for each selection, and for each group of
// elements, a column for each plaintext of a stripe.
#pragma once

#include "host/scheduler/prepared_tiles.h"
#include "host/storage/slot_matrix.h"

namespace blindfetch::eval_keys {

// A rectangle of a stripe's matrix. It spans several groups only when it has their whole width.
struct Block {
  uint64_t first_column() const { return (first_group * stripe.columns) + left; }
  uint64_t columns() const { return groups * width; }

  Stripe stripe;
  uint64_t first_row;
  uint64_t rows;
  uint64_t first_group;
  uint64_t groups;
  uint64_t left;  // within the stripe
  uint64_t width;
};

// Rows enough for a ring product to run at its speed.
inline constexpr uint64_t kBandRows = 64;

// A stripe's matrix in tiles of at most this many plaintexts, or one.
std::vector<Block> cut_blocks(const Stripe& stripe, uint64_t rows, uint64_t groups,
                              uint64_t most_plaintexts);

// One stripe as an evaluator keeps it.
struct BlockStripe {
  uint64_t width;
  std::vector<Block> blocks;
  Tiles tiles;  // one for each block, once `deal_tiles` has been called
};

// Cuts each of the stripes as `cut_blocks` does.
std::vector<BlockStripe> cut_block_stripes(std::span<const Stripe> stripes, uint64_t rows,
                                           uint64_t groups, uint64_t most_plaintexts);

// Returns the blocks of all the stripes, in order.
std::vector<Block> all_blocks(std::span<const BlockStripe> stripes);

// Gives each stripe its own part of `tiles`, which are in the order of `all_blocks`.
void deal_tiles(const Tiles& tiles, std::span<BlockStripe> stripes);

// A block in pieces that are imported at once. Those of any one column come in order of rows.
std::vector<Block> cut_pieces(const Block& whole, uint64_t most_rows, uint64_t most_plaintexts);

// Writes a block's pieces to its matrix, and calls `done` with the plaintexts of each.
using BlockWriter = std::function<void(const Block& block, const RingMatrix& matrix,
                                       const std::function<void(uint64_t plaintexts)>& done)>;

// A tile for each block: a RingMatrix of the database under these parameters. A writer is made for
// each run of tiles.
TileSpec block_spec(const Database& database, std::string_view parameters, size_t poly_words,
                    std::vector<Block> blocks, size_t tile_bytes,
                    std::function<BlockWriter()> make_writer);

}  // namespace blindfetch::eval_keys
