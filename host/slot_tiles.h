// A stripe of the slots as tiles of whole rows. They are read from the database itself, and put in
// their device's order as they land.
#pragma once

#include "host/slot_matrix.h"
#include "host/store.h"

namespace blindfetch {

class SlotTiles {
 public:
  // Adds them to the store, and reads nothing. Tiles have `wanted_rows` if the budget allows.
  SlotTiles(Store& store, const std::shared_ptr<const Database>& database, const SlotView& view,
            const Stripe& stripe, uint64_t wanted_rows = 0);

  const Tiles& tiles() const { return tiles_; }
  uint64_t first_row(size_t tile) const { return tile * height_; }
  ByteMatrix matrix(size_t tile, std::shared_ptr<void> memory) const;

 private:
  uint64_t rows_;
  uint64_t columns_;
  uint64_t height_;
  Tiles tiles_;
};

}  // namespace blindfetch
