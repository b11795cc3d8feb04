#include "host/slot_tiles.h"

#include <algorithm>

namespace blindfetch {
namespace {

// No device pads this many rows.
constexpr uint64_t kRowUnit = 256;
// A CPU's plain products gain nothing from more, and a query waits for the next tile to join a
// pass.
constexpr uint64_t kMostCpuBytes = 32 * kMiB;

class SlotTile final : public Tile {
 public:
  SlotTile(std::shared_ptr<const Database> database, const SlotView& view, const Stripe& stripe,
           uint64_t first_row, uint64_t rows, size_t bytes)
      : database_(std::move(database)),
        view_(view),
        stripe_(stripe),
        first_row_(first_row),
        rows_(rows),
        bytes_(bytes) {}

  size_t bytes() const override { return bytes_; }
  size_t buffer_bytes() const override {
    return round_up(rows_ * stripe_.columns, kPageBytes) + (kSparePages * kPageBytes);
  }

  ByteView read(ByteSpan buffer, Access access) const override {
    return read_rows(*database_, view_, stripe_, first_row_, rows_, buffer, access);
  }

  bool is_arranged() const override { return false; }
  void arrange(Device& device, const std::shared_ptr<void>& to,
               const uint8_t* from) const override {
    ByteMatrix matrix{to, rows_, stripe_.columns};
    device.arrange_rows(matrix, from);
  }

 private:
  std::shared_ptr<const Database> database_;
  SlotView view_;
  Stripe stripe_;
  uint64_t first_row_;
  uint64_t rows_;
  size_t bytes_;
};

}  // namespace

SlotTiles::SlotTiles(Store& store, const std::shared_ptr<const Database>& database,
                     const SlotView& view, const Stripe& stripe, uint64_t wanted_rows)
    : rows_(view.rows), columns_(stripe.columns) {
  const uint64_t most =
      std::min(store.tile_bytes(view.rows * view.columns),
               store.is_gpu() ? UINT64_MAX : std::max(kMostCpuBytes, wanted_rows * columns_));
  height_ = std::max<uint64_t>(1, most / columns_ / kRowUnit) * kRowUnit;
  for (uint64_t first = 0; first < rows_; first += height_) {
    const uint64_t rows = std::min(height_, rows_ - first);
    tiles_.push_back(std::make_shared<SlotTile>(database, view, stripe, first, rows,
                                                store.device().matrix_bytes(rows, columns_)));
  }
  store.add(tiles_);
}

ByteMatrix SlotTiles::matrix(size_t tile, std::shared_ptr<void> memory) const {
  return {std::move(memory), std::min(height_, rows_ - first_row(tile)), columns_};
}

}  // namespace blindfetch
