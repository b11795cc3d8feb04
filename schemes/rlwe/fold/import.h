// Importing the database: each row's elements become the columns of its plaintexts.
#pragma once

#include "schemes/rlwe/eval_keys/blocks.h"
#include "schemes/rlwe/fold/params.h"

namespace blindfetch::fold {

// Returns how to make a tile for each block, by encoding its elements as plaintexts in NTT form.
TileSpec import_spec(MemoryManager& memory_manager, std::shared_ptr<const Database> database,
                     const Params& params, std::vector<eval_keys::Block> blocks, size_t tile_bytes);

}  // namespace blindfetch::fold
