#include "host/memory/resident_tiles.h"

#include <algorithm>

#include "host/memory/tile_stream.h"

namespace blindfetch {
namespace {

struct Move {
  std::weak_ptr<Tile> tile;
  Keep keep;
  size_t bytes;
};

uint64_t less_by(uint64_t value, uint64_t amount) { return value - std::min(value, amount); }

// The tiles that are not on the device, and the buffers that they stream through.
struct Missing {
  explicit Missing(const std::vector<std::weak_ptr<Tile>>& all, bool pushed_off = false) {
    for (const auto& held : all) {
      std::shared_ptr<Tile> tile = held.lock();
      if (!tile || (tile->on_device && !pushed_off)) continue;
      largest = std::max({largest, tile->bytes(), tile->buffer_bytes()});
      tiles.push_back(std::move(tile));
    }
  }

  // Beyond its reads, a stream holds the tile in use; and a GPU has that twice, and the next.
  uint64_t host_need() const { return (TileStream::kReads + 1) * largest; }
  uint64_t gpu_need() const { return 3 * largest; }

  Tiles tiles;
  uint64_t largest = 0;
};

std::vector<Move> choose_moves(Store& store, uint64_t since) {
  const Missing missing(store.tiles(since));
  const uint64_t host_pooled = store.host_buffers().bytes();
  const uint64_t device_pooled = store.device_buffers().bytes();
  uint64_t host_room =
      less_by(store.host_budget().room() + host_pooled + (store.is_gpu() ? 0 : device_pooled),
              missing.host_need());
  uint64_t gpu_room = less_by(store.device_budget().room() + device_pooled, missing.gpu_need());
  host_room = std::min(host_room, store.host_budget().room());
  gpu_room = std::min(gpu_room, store.device_budget().room());
  uint64_t& device_room = store.is_gpu() ? gpu_room : host_room;

  std::vector<Move> moves;
  for (const auto& tile : missing.tiles) {
    if (const size_t bytes = std::max(tile->bytes(), tile->buffer_bytes()); bytes <= device_room) {
      device_room -= bytes;
      moves.push_back({tile, Keep::kOnDevice, tile->bytes()});
    } else if (store.is_gpu() && !tile->in_host.buffer && tile->buffer_bytes() <= host_room) {
      host_room -= tile->buffer_bytes();
      moves.push_back({tile, Keep::kInHost, tile->bytes()});
    }
  }
  return moves;
}

}  // namespace

bool settle(Store& store, uint64_t since, const Yield& yield) {
  std::vector<Move> moves;
  std::vector<Move> in_pieces;
  uint64_t total = 0;
  for (const Move& move : choose_moves(store, since)) {
    const std::shared_ptr<Tile> tile = move.tile.lock();
    const bool direct = store.is_gpu() && move.keep == Keep::kOnDevice && tile &&
                        tile->comes_in_pieces() && !tile->in_host.buffer;
    (direct ? in_pieces : moves).push_back(move);
    total += move.bytes;
  }
  Preparation progress(total, yield, "loading");
  for (const Move& move : in_pieces) {
    if (const std::shared_ptr<Tile> tile = move.tile.lock(); tile && !tile->on_device) {
      std::shared_ptr<void> memory = store.device().allocate(tile->bytes());
      tile->fill(store.device(), memory, yield);
      tile->on_device = std::move(memory);
    }
    progress.advance(move.bytes);
  }
  TileStream stream(store);
  // A few at a time, so that a version which is dropped meanwhile is freed and not loaded.
  for (size_t done = 0, planned = 0; done < moves.size(); ++done) {
    for (; planned < std::min(moves.size(), done + TileStream::kReads + 1); ++planned) {
      stream.plan(moves[planned].tile.lock(), moves[planned].keep);
    }
    stream.next();
    progress.advance(moves[done].bytes);
  }
  const Placement placed = store.placement();
  if (placed.disk == 0) {
    store.host_buffers().trim();
    if (!store.is_gpu() || placed.ram == 0) store.device_buffers().trim();
  }
  return total > 0;
}

void require_room_to_stream(const Store& store, uint64_t until, uint64_t work_bytes) {
  const bool crowded = store.device_budget().room() < work_bytes;
  const Missing missing(store.tiles(0, until), crowded);
  if (missing.tiles.empty() && !crowded) return;
  work_bytes = std::max<uint64_t>(work_bytes, store.work_bytes());
  const auto require = [&](const Budget& budget, uint64_t buffers) {
    const uint64_t need = buffers + (&budget == &store.device_budget() ? work_bytes : 0);
    const uint64_t spare = store.spare(budget);
    if (spare < need) budget.refuse(less_by(budget.limit(), spare) + need);
  };
  require(store.host_budget(), missing.host_need());
  if (store.is_gpu()) require(store.device_budget(), missing.gpu_need());
}

}  // namespace blindfetch
