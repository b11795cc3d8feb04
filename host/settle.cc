#include "host/settle.h"

#include <algorithm>

#include "host/tile_stream.h"

namespace blindfetch {
namespace {

struct Move {
  std::weak_ptr<Tile> tile;
  Keep keep;
  size_t bytes;
};

uint64_t less_by(uint64_t value, uint64_t amount) { return value - std::min(value, amount); }

std::vector<Move> choose_moves(Store& store, uint64_t since) {
  Tiles missing;
  uint64_t largest = 0;
  for (const auto& held : store.tiles(since)) {
    std::shared_ptr<Tile> tile = held.lock();
    if (!tile || tile->on_device) continue;
    largest = std::max({largest, tile->bytes(), tile->buffer_bytes()});
    missing.push_back(std::move(tile));
  }
  // Beyond its reads, a stream holds the tile in use; and a GPU has that twice, and the next.
  const uint64_t host_need = (TileStream::kReads + 1) * largest;
  const uint64_t host_pooled = store.host_buffers().bytes();
  const uint64_t device_pooled = store.device_buffers().bytes();
  uint64_t host_room = less_by(
      store.host_budget().room() + host_pooled + (store.is_gpu() ? 0 : device_pooled), host_need);
  uint64_t gpu_room = less_by(store.device_budget().room() + device_pooled, 3 * largest);
  host_room = std::min(host_room, store.host_budget().room());
  gpu_room = std::min(gpu_room, store.device_budget().room());
  uint64_t& device_room = store.is_gpu() ? gpu_room : host_room;

  std::vector<Move> moves;
  for (const auto& tile : missing) {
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

void settle(Store& store, uint64_t since, const Yield& yield) {
  const std::vector<Move> moves = choose_moves(store, since);
  uint64_t total = 0;
  for (const Move& move : moves) total += move.bytes;
  Preparation progress(total, yield, "loading");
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
  if (placed.disk > 0) return;
  store.host_buffers().trim();
  if (!store.is_gpu() || placed.ram == 0) store.device_buffers().trim();
}

}  // namespace blindfetch
