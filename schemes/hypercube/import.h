// The first dimension's matrix: a row for each of its selections, and for each group of elements, a
// column for each plaintext of a stripe.
#pragma once

#include <functional>

#include "host/prepared_tiles.h"
#include "host/slot_matrix.h"
#include "kernels/buffer.h"
#include "schemes/hypercube/params.h"

namespace blindfetch::hypercube {

// A stripe's columns are plaintexts of an element.
std::vector<Stripe> cut_stripes(const Params& params, uint64_t output_bytes, size_t devices);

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

// A stripe's matrix in blocks that take at most `bytes` once imported, or one plaintext.
std::vector<Block> cut_blocks(const Params& params, const Stripe& stripe, size_t bytes);

// Brings blocks from the slots to a device, as packed plaintexts, a piece at a time.
class BlockReader {
 public:
  // The piece's corner is counted from the block's.
  using Visit = std::function<void(size_t row, size_t column, const Plaintexts& piece)>;

  BlockReader(const Store& store, const Params& params);

  // The pieces of any one column come in order of rows.
  void for_each_piece(const ByteSource& slots, const Block& block, const Visit& visit);

 private:
  Device& device_;
  const Params& params_;
  size_t most_plaintexts_;
  Bytes read_;
  Buffer<uint8_t> staged_;
};

// A tile for each block: a RingMatrix.
Recipe import_recipe(Store& store, std::shared_ptr<const Database> database, const Params& params,
                     std::vector<Block> blocks, size_t tile_bytes);

inline size_t imported_bytes(const Params& params, uint64_t plaintexts) {
  return plaintexts * params.suite().poly_words() * sizeof(uint32_t);
}

}  // namespace blindfetch::hypercube
