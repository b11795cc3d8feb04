// Cutting an RLWE scheme's matrix of plaintexts into rectangles, each of which becomes a tile. The
// elements are in groups, and a query selects the same row of every group. So a stripe's matrix has
// a row for each selection and, for each group, a column for each of the stripe's plaintexts.
#pragma once

#include "host/scheduler/prepared_tiles.h"
#include "host/storage/slot_matrix.h"

namespace blindfetch::eval_keys {

// A rectangle of a stripe's matrix. It spans several groups only when it has their whole width.
struct Block {
  // These return where the block starts among the columns of the stripe's matrix, and how many it
  // has.
  uint64_t first_column() const { return (first_group * stripe.columns) + left; }
  uint64_t columns() const { return groups * width; }

  Stripe stripe;
  uint64_t first_row;
  uint64_t rows;
  uint64_t first_group;
  uint64_t groups;
  uint64_t left;   // its first plaintext of each group, within the stripe
  uint64_t width;  // its plaintexts of each group
};

// Rows enough for a ring product to run at its speed.
inline constexpr uint64_t kBandRows = 64;

// Cuts a stripe's matrix into blocks of at most `most_plaintexts` each, or of one if that is zero.
std::vector<Block> cut_blocks(const Stripe& stripe, uint64_t rows, uint64_t groups,
                              uint64_t most_plaintexts);

// One stripe as an evaluator keeps it.
struct BlockStripe {
  uint64_t width;
  std::vector<Block> blocks;
  Tiles tiles;  // one for each block, once `assign_tiles` has been called
};

// Cuts each of the stripes as `cut_blocks` does.
std::vector<BlockStripe> cut_block_stripes(std::span<const Stripe> stripes, uint64_t rows,
                                           uint64_t groups, uint64_t most_plaintexts);

// Returns the blocks of all the stripes, in order.
std::vector<Block> all_blocks(std::span<const BlockStripe> stripes);

// Gives each stripe its own part of `tiles`, which are in the order of `all_blocks`.
void assign_tiles(const Tiles& tiles, std::span<BlockStripe> stripes);

// Cuts a block into pieces that are small enough to import at once. The pieces of any one column
// come in order of rows.
std::vector<Block> cut_pieces(const Block& whole, uint64_t most_rows, uint64_t most_plaintexts);

// Writes a block's pieces to its matrix, and calls `done` with the plaintexts of each.
using BlockWriter = std::function<void(const Block& block, const RingMatrix& matrix,
                                       const std::function<void(uint64_t plaintexts)>& done)>;

// Returns how to make a tile for each block, as a RingMatrix. The database's version, `parameters`
// and the blocks identify the tiles in the cache. `make_writer` is called for each run of tiles
// that is made.
TileSpec block_spec(const Database& database, std::string_view parameters, size_t poly_words,
                    std::vector<Block> blocks, size_t tile_bytes,
                    std::function<BlockWriter()> make_writer);

}  // namespace blindfetch::eval_keys
