#include "host/memory/slot_tiles.h"

#include <algorithm>

namespace blindfetch {
namespace {

// No device pads a matrix whose rows are a multiple of this.
constexpr uint64_t kRowUnit = 256;
// A CPU's plain products gain nothing from larger tiles, and a query must wait for the next tile to
// join a scan.
constexpr uint64_t kMostCpuBytes = 32 * kMiB;

class SlotTile : public Tile {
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
  void arrange(Device& device, const Allocation& to, const uint8_t* from) const override {
    ByteMatrix matrix{to, rows_, stripe_.columns};
    device.arrange_rows(matrix, from);
  }

  bool comes_in_pieces() const override { return true; }
  void fill(Device& device, const Allocation& to,
            const std::function<void()>& step) const override {
    for_each_rows(device, *database_, view_, stripe_, first_row_, rows_,
                  [&](uint64_t done, ByteView rows) {
                    write(device, {to, rows_, stripe_.columns}, done, rows);
                    step();
                  });
  }

 private:
  virtual void write(Device& device, ByteMatrix matrix, uint64_t first_row, ByteView rows) const {
    device.write_rows(matrix, first_row, rows);
  }

  std::shared_ptr<const Database> database_;
  SlotView view_;
  Stripe stripe_;
  uint64_t first_row_;
  uint64_t rows_;
  size_t bytes_;
};

class PlainTile final : public SlotTile {
 public:
  using SlotTile::SlotTile;

  void arrange(Device& device, const Allocation& to, const uint8_t* from) const override {
    device.copy(to.data(), from, bytes());
  }

 private:
  void write(Device& device, ByteMatrix matrix, uint64_t first_row, ByteView rows) const override {
    device.upload(matrix.memory.data<uint8_t>() + (first_row * matrix.columns), rows);
    device.wait();
  }
};

template <class Kind>
std::shared_ptr<Tile> shared_tile(MemoryManager& memory_manager,
                                  const std::shared_ptr<const Database>& database,
                                  const SlotView& view, const Stripe& stripe, uint64_t first_row,
                                  uint64_t rows, size_t bytes) {
  const auto [file, start] = database->place();
  return memory_manager.share(
      {std::is_same_v<Kind, PlainTile> ? 1U : 0U, file, start, database_bytes(database->manifest()),
       view.stride, view.span, view.columns, stripe.first_column, stripe.columns, first_row, rows},
      [&] { return std::make_shared<Kind>(database, view, stripe, first_row, rows, bytes); });
}

uint64_t tile_bytes(const MemoryManager& memory_manager, const SlotView& view, uint64_t most_on_cpu,
                    uint64_t most_on_gpu = kGiB) {
  const uint64_t total = view.rows * view.columns;
  return memory_manager.is_gpu() ? memory_manager.tile_bytes(total, most_on_gpu)
                                 : std::min(memory_manager.tile_bytes(total), most_on_cpu);
}

}  // namespace

SlotTiles::SlotTiles(uint64_t rows, uint64_t columns, uint64_t row_unit, uint64_t most_bytes)
    : rows_(rows),
      columns_(columns),
      height_(std::max<uint64_t>(1, most_bytes / columns / row_unit) * row_unit) {}

SlotTiles::SlotTiles(MemoryManager& memory_manager, const std::shared_ptr<const Database>& database,
                     const SlotView& view, const Stripe& stripe, uint64_t wanted_rows)
    : SlotTiles(
          view.rows, stripe.columns, kRowUnit,
          tile_bytes(memory_manager, view, std::max(kMostCpuBytes, wanted_rows * stripe.columns))) {
  add_matrix_tiles(memory_manager, database, view, stripe);
}

SlotTiles SlotTiles::for_word_product(MemoryManager& memory_manager,
                                      const std::shared_ptr<const Database>& database,
                                      const SlotView& view, const Stripe& stripe) {
  SlotTiles cut(view.rows, stripe.columns, kRowUnit,
                tile_bytes(memory_manager, view, kMostCpuBytes, 4 * kGiB));
  cut.add_matrix_tiles(memory_manager, database, view, stripe);
  return cut;
}

void SlotTiles::add_matrix_tiles(MemoryManager& memory_manager,
                                 const std::shared_ptr<const Database>& database,
                                 const SlotView& view, const Stripe& stripe) {
  for (size_t i = 0; first_row(i) < rows_; ++i) {
    tiles_.push_back(
        shared_tile<SlotTile>(memory_manager, database, view, stripe, first_row(i), rows(i),
                              memory_manager.device().matrix_bytes(rows(i), columns_)));
  }
  memory_manager.add(tiles_);
}

SlotTiles SlotTiles::plain(MemoryManager& memory_manager,
                           const std::shared_ptr<const Database>& database, const SlotView& view,
                           const Stripe& stripe, uint64_t first_row, uint64_t rows) {
  constexpr uint64_t kRowsInWord = 32;
  const uint64_t threads = memory_manager.device().info().parallel_transforms;
  SlotTiles cut(rows, stripe.columns, kRowsInWord,
                tile_bytes(memory_manager, view, threads * 8 * kMiB));
  for (size_t i = 0; cut.first_row(i) < rows; ++i) {
    cut.tiles_.push_back(shared_tile<PlainTile>(memory_manager, database, view, stripe,
                                                first_row + cut.first_row(i), cut.rows(i),
                                                cut.rows(i) * stripe.columns));
  }
  memory_manager.add(cut.tiles_);
  return cut;
}

ByteMatrix SlotTiles::matrix(size_t tile, Allocation memory) const {
  return {std::move(memory), rows(tile), columns_};
}

}  // namespace blindfetch
