// Importing the first dimension's matrix.
#pragma once

#include <functional>

#include "kernels/buffer.h"
#include "schemes/rlwe/eval_keys/blocks.h"
#include "schemes/rlwe/hypercube/params.h"

namespace blindfetch::hypercube {

// A stripe's columns are plaintexts of an element.
std::vector<Stripe> cut_stripes(const Params& params, uint64_t output_bytes, size_t devices);

// Brings blocks from the slots to a device, as packed plaintexts, a piece at a time.
class BlockReader {
 public:
  // The piece's corner is counted from the block's.
  using Visit = std::function<void(size_t row, size_t column, const Plaintexts& piece)>;

  BlockReader(const MemoryManager& memory_manager, const Params& params);

  // The pieces of any one column come in order of rows.
  void for_each_piece(const ByteSource& slots, const eval_keys::Block& block, const Visit& visit);

 private:
  Device& device_;
  const Params& params_;
  size_t most_plaintexts_;
  Bytes read_;
  Buffer<uint8_t> staged_;
};

TileSpec import_spec(MemoryManager& memory_manager, std::shared_ptr<const Database> database,
                     const Params& params, std::vector<eval_keys::Block> blocks, size_t tile_bytes);

inline size_t imported_bytes(const Params& params, uint64_t plaintexts) {
  return plaintexts * params.rlwe_params().poly_words() * sizeof(uint32_t);
}

}  // namespace blindfetch::hypercube
