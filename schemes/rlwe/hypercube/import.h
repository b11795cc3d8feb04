// Importing the first dimension's matrix: turning the slots into plaintexts in NTT form.
#pragma once

#include <functional>

#include "kernels/buffer.h"
#include "schemes/rlwe/eval_keys/blocks.h"
#include "schemes/rlwe/hypercube/params.h"

namespace blindfetch::hypercube {

// Cuts the plaintexts of an element into stripes for this many devices. A stripe's answer has at
// most `output_bytes`, unless one plaintext needs more.
std::vector<Stripe> cut_stripes(const Params& params, uint64_t output_bytes, size_t devices);

// Brings blocks from the slots to a device, as packed plaintexts, a piece at a time.
class BlockReader {
 public:
  // Takes a piece that is on the device until the call returns. `row` and `column` are those of its
  // corner within the block.
  using Visit = std::function<void(size_t row, size_t column, const Plaintexts& piece)>;

  // Sizes the pieces to fit the device's working memory. `params` must outlive the reader.
  BlockReader(const MemoryManager& memory_manager, const Params& params);

  // Uploads each piece of `block` from `slots`, and calls `visit` with it. The pieces of any one
  // column come in order of rows.
  void for_each_piece(const ByteSource& slots, const eval_keys::Block& block, const Visit& visit);

 private:
  Device& device_;
  const Params& params_;
  size_t most_plaintexts_;
  Bytes read_;
  Buffer<uint8_t> staged_;
};

// Returns how to make a tile for each block, by transforming its plaintexts.
TileSpec import_spec(MemoryManager& memory_manager, std::shared_ptr<const Database> database,
                     const Params& params, std::vector<eval_keys::Block> blocks, size_t tile_bytes);

// Returns the memory that this many plaintexts take in NTT form.
inline size_t imported_bytes(const Params& params, uint64_t plaintexts) {
  return plaintexts * params.rlwe_params().poly_words() * sizeof(uint32_t);
}

}  // namespace blindfetch::hypercube
