// A stripe of the slots as tiles of whole rows. They are read from the database itself, and put in
// their device's order as they land.
#pragma once

#include <algorithm>

#include "host/memory/memory_manager.h"
#include "host/storage/slot_matrix.h"

namespace blindfetch {

class SlotTiles {
 public:
  // Adds them to the store, and reads nothing. Tiles have `wanted_rows` if the budget allows.
  SlotTiles(MemoryManager& memory_manager, const std::shared_ptr<const Database>& database,
            const SlotView& view, const Stripe& stripe, uint64_t wanted_rows = 0);

  // The same for some of the view's rows, which stay row-major. A pass may be put off at any tile,
  // so on a CPU they are small.
  static SlotTiles plain(MemoryManager& memory_manager,
                         const std::shared_ptr<const Database>& database, const SlotView& view,
                         const Stripe& stripe, uint64_t first_row, uint64_t rows);

  const Tiles& tiles() const { return tiles_; }
  uint64_t first_row(size_t tile) const { return tile * height_; }
  uint64_t rows(size_t tile) const { return std::min(height_, rows_ - first_row(tile)); }
  ByteMatrix matrix(size_t tile, Allocation memory) const;

 private:
  SlotTiles(uint64_t rows, uint64_t columns, uint64_t row_unit, uint64_t most_bytes);

  uint64_t rows_;
  uint64_t columns_;
  uint64_t height_;
  Tiles tiles_;
};

}  // namespace blindfetch
