// Tiles that are read from the database file itself, and so need no preparation or cache.
#pragma once

#include <algorithm>

#include "host/memory/memory_manager.h"
#include "host/storage/slot_matrix.h"

namespace blindfetch {

// One stripe of a SlotView, cut into tiles of whole rows. Where another has cut the same tiles, the
// two share them.
class SlotTiles {
 public:
  // Adds the tiles to `memory_manager`, and reads nothing. Each is put in the device's matrix order
  // when it is loaded. A tile is made large enough for `wanted_rows`, if the budget allows.
  SlotTiles(MemoryManager& memory_manager, const std::shared_ptr<const Database>& database,
            const SlotView& view, const Stripe& stripe, uint64_t wanted_rows = 0);

  // Makes tiles as the constructor does, but of up to 4 GiB on a GPU that has room: each tile of a
  // word product costs a further pass over the batch's sums.
  static SlotTiles for_word_product(MemoryManager& memory_manager,
                                    const std::shared_ptr<const Database>& database,
                                    const SlotView& view, const Stripe& stripe);

  // Makes tiles that stay row-major, for `rows` rows of the view from `first_row`. A scan can be
  // suspended only between tiles, so on a CPU they are small.
  static SlotTiles plain(MemoryManager& memory_manager,
                         const std::shared_ptr<const Database>& database, const SlotView& view,
                         const Stripe& stripe, uint64_t first_row, uint64_t rows);

  // Returns the tiles in the order of their rows.
  const Tiles& tiles() const { return tiles_; }

  // These return a tile's first row, counted from that of tile 0, and its number of rows.
  uint64_t first_row(size_t tile) const { return tile * height_; }
  uint64_t rows(size_t tile) const { return std::min(height_, rows_ - first_row(tile)); }

  // Returns `memory`, which holds that tile on the device, as a matrix.
  ByteMatrix matrix(size_t tile, Allocation memory) const;

 private:
  SlotTiles(uint64_t rows, uint64_t columns, uint64_t row_unit, uint64_t most_bytes);

  void add_matrix_tiles(MemoryManager& memory_manager,
                        const std::shared_ptr<const Database>& database, const SlotView& view,
                        const Stripe& stripe);

  uint64_t rows_;
  uint64_t columns_;
  uint64_t height_;
  Tiles tiles_;
};

}  // namespace blindfetch
