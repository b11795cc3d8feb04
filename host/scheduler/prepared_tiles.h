// Tiles that a scheme computes from a database. They are read from the cache file if it has them.
// Otherwise they are computed, and a tile that is found damaged is computed again.
#pragma once

#include "host/scheduler/workload.h"

namespace blindfetch {

// Receives the tiles that TileSpec::make computes, in order and one at a time.
struct TileSink {
  // Returns device memory for the next tile, held until `close`. Every byte of it must be written.
  std::function<Allocation()> open;

  // Completes the tile. `metadata` is a few bytes that stay in host memory wherever the tile goes.
  std::function<void(Bytes metadata)> close;
  Yield yield;
};

// A scheme's description of its tiles, and of how to compute them.
struct TileSpec {
  Bytes key;                  // all that the tiles depend on, except the device
  size_t tile_bytes;          // from `prepared_tile_bytes`
  std::vector<size_t> sizes;  // the bytes of each tile

  // Computes `count` tiles, starting at index `first`, with the same result each time. It may be
  // called after the workload is destroyed.
  std::function<void(size_t first, size_t count, const TileSink& sink)> make;
};

// The tiles of a TileSpec, and the metadata that each was closed with.
struct PreparedTiles {
  Tiles tiles;
  std::vector<Bytes> all_metadata;
};

// Returns the tile size for a matrix of `total` bytes. It is the size in the existing cache file,
// if that is near enough to what the memory budget calls for.
size_t prepared_tile_bytes(const DeviceContext& device_context, uint64_t total);

// Opens or computes the tiles, and adds them to the context's MemoryManager. Those that do not fit
// on the device go to the cache file or a temporary one. A cache that is damaged or cannot be
// written causes only a warning, unless tiles that are not in memory depend on writing it.
PreparedTiles prepare_tiles(const DeviceContext& device_context, TileSpec spec);

}  // namespace blindfetch
