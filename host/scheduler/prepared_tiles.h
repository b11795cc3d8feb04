// Tiles that a scheme computes. They come from the cache where it has them, and are made otherwise,
// or again where they are found damaged.
#pragma once

#include "host/scheduler/workload.h"

namespace blindfetch {

// Takes tiles in order, one at a time.
struct TileSink {
  // Device memory for the next, held until `close`. Every byte of it must be written.
  std::function<Allocation()> open;
  // A note is a little that the scheme wants at hand, wherever the tile is.
  std::function<void(Bytes metadata)> close;
  Yield yield;
};

struct TileSpec {
  Bytes key;                  // all that the tiles depend on, but for the device
  size_t tile_bytes;          // from `prepared_tile_bytes`
  std::vector<size_t> sizes;  // of each tile
  // Makes `count` tiles from `first`, the same each time. It may outlive the workload.
  std::function<void(size_t first, size_t count, const TileSink& sink)> make;
};

struct PreparedTiles {
  Tiles tiles;
  std::vector<Bytes> all_metadata;
};

// The size to cut `total` bytes to: the cache's, if that will do.
size_t prepared_tile_bytes(const DeviceContext& device_context, uint64_t total);

// Adds them to the store.
PreparedTiles prepare_tiles(const DeviceContext& device_context, TileSpec spec);

}  // namespace blindfetch
