// Reading tiles ahead of the computation that needs them.
#pragma once

#include <deque>
#include <future>

#include "host/memory/memory_manager.h"

namespace blindfetch {

// Where a tile stays resident after a TileStream has delivered it.
enum class Keep : uint8_t { kNowhere, kInHost, kOnDevice };

// Brings tiles to a device in a planned order. While the device computes on one, the next is copied
// to it and those after are read from disk.
class TileStream {
 public:
  // Reads in flight, each on a thread of its own: while one is checked, the disk has another.
  static constexpr size_t kReads = 3;

  // Takes its buffers from `memory_manager`, which must outlive it.
  explicit TileStream(MemoryManager& memory_manager) : memory_manager_(memory_manager) {}
  TileStream(const TileStream&) = delete;
  TileStream& operator=(const TileStream&) = delete;
  ~TileStream();

  // Appends a tile to the plan. A null tile stands for a step that needs no data.
  void plan(std::shared_ptr<Tile> tile, Keep keep = Keep::kNowhere);

  // Returns how many planned tiles `next` has yet to deliver.
  size_t planned() const { return plan_.size(); }

  // Removes the first tile from the plan, and returns its device memory. Hold that until the device
  // has finished with it. The result is empty for a null tile, or one that was loaded only to be
  // kept in the host. Throws OverBudget, or the error of a read if the tile cannot be rebuilt.
  Allocation next();

 private:
  struct Entry {
    std::shared_ptr<Tile> tile;
    Keep keep;
    HostCopy copy;
    Allocation uploaded;                // where a GPU is given the copy
    Event arrival;                      // of that upload
    std::shared_future<ByteView> read;  // last, so that it ends before its buffer is dropped
  };

  void read_ahead();
  void start(Entry& entry);
  void upload(Entry& entry);
  void upload_ahead();
  Allocation bring(Entry& entry);
  Allocation device_memory(size_t bytes, bool lasting);

  MemoryManager& memory_manager_;
  std::deque<Entry> plan_;
  size_t seen_ = 0;     // of the plan's entries, by `read_ahead`
  size_t started_ = 0;  // of those, the ones that have a copy or a read
};

}  // namespace blindfetch
