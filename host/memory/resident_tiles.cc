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

std::vector<Move> choose_moves(MemoryManager& memory_manager, uint64_t since) {
  const Missing missing(memory_manager.tiles(since));
  const uint64_t host_pooled = memory_manager.host_buffers().bytes();
  const uint64_t device_pooled = memory_manager.device_buffers().bytes();
  uint64_t host_room = less_by(memory_manager.host_budget().room() + host_pooled +
                                   (memory_manager.is_gpu() ? 0 : device_pooled),
                               missing.host_need());
  uint64_t gpu_room =
      less_by(memory_manager.device_budget().room() + device_pooled, missing.gpu_need());
  host_room = std::min(host_room, memory_manager.host_budget().room());
  gpu_room = std::min(gpu_room, memory_manager.device_budget().room());
  uint64_t& device_room = memory_manager.is_gpu() ? gpu_room : host_room;

  std::vector<Move> moves;
  for (const auto& tile : missing.tiles) {
    if (const size_t bytes = std::max(tile->bytes(), tile->buffer_bytes()); bytes <= device_room) {
      device_room -= bytes;
      moves.push_back({tile, Keep::kOnDevice, tile->bytes()});
    } else if (memory_manager.is_gpu() && !tile->in_host.buffer &&
               tile->buffer_bytes() <= host_room) {
      host_room -= tile->buffer_bytes();
      moves.push_back({tile, Keep::kInHost, tile->bytes()});
    }
  }
  return moves;
}

}  // namespace

bool load_resident_tiles(MemoryManager& memory_manager, uint64_t since, const Yield& yield) {
  std::vector<Move> moves;
  std::vector<Move> in_pieces;
  uint64_t total = 0;
  for (const Move& move : choose_moves(memory_manager, since)) {
    const std::shared_ptr<Tile> tile = move.tile.lock();
    const bool direct = memory_manager.is_gpu() && move.keep == Keep::kOnDevice && tile &&
                        tile->comes_in_pieces() && !tile->in_host.buffer;
    (direct ? in_pieces : moves).push_back(move);
    total += move.bytes;
  }
  Preparation progress(total, yield, "loading");
  for (const Move& move : in_pieces) {
    if (const std::shared_ptr<Tile> tile = move.tile.lock(); tile && !tile->on_device) {
      Allocation memory = memory_manager.device().allocate(tile->bytes());
      tile->fill(memory_manager.device(), memory, yield);
      tile->on_device = std::move(memory);
    }
    progress.advance(move.bytes);
  }
  TileStream stream(memory_manager);
  // A few at a time, so that a version which is dropped meanwhile is freed and not loaded.
  for (size_t done = 0, planned = 0; done < moves.size(); ++done) {
    for (; planned < std::min(moves.size(), done + TileStream::kReads + 1); ++planned) {
      stream.plan(moves[planned].tile.lock(), moves[planned].keep);
    }
    stream.next();
    progress.advance(moves[done].bytes);
  }
  const Placement placed = memory_manager.placement();
  if (placed.disk == 0) {
    memory_manager.host_buffers().trim();
    if (!memory_manager.is_gpu() || placed.ram == 0) memory_manager.device_buffers().trim();
  }
  return total > 0;
}

void require_room_to_stream(const MemoryManager& memory_manager, uint64_t until,
                            uint64_t work_bytes) {
  const bool crowded = memory_manager.device_budget().room() < work_bytes;
  const Missing missing(memory_manager.tiles(0, until), crowded);
  if (missing.tiles.empty() && !crowded) return;
  work_bytes = std::max<uint64_t>(work_bytes, memory_manager.work_bytes());
  const auto require = [&](const Budget& budget, uint64_t buffers) {
    const uint64_t need = buffers + (&budget == &memory_manager.device_budget() ? work_bytes : 0);
    const uint64_t spare = memory_manager.spare(budget);
    if (spare < need) budget.refuse(less_by(budget.limit(), spare) + need);
  };
  require(memory_manager.host_budget(), missing.host_need());
  if (memory_manager.is_gpu()) require(memory_manager.device_budget(), missing.gpu_need());
}

}  // namespace blindfetch
