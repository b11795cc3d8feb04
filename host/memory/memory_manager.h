// One device and its memory. Every allocation there counts against a budget, and pushes tiles out
// if it must: so working memory comes first, and tiles have the rest.
#pragma once

#include <optional>

#include "host/memory/budget.h"
#include "host/memory/buffer_pool.h"
#include "host/memory/tile.h"

namespace blindfetch {

using Warn = std::function<void(const std::string& message)>;

// The bytes of the tiles in each place.
struct Placement {
  Placement& operator+=(const Placement& other) {
    return *this = {gpu + other.gpu, ram + other.ram, disk + other.disk};
  }

  uint64_t gpu = 0;
  uint64_t ram = 0;
  uint64_t disk = 0;
};

// One thread uses it at a time.
class MemoryManager {
 public:
  // A GPU's budget is by default what it has free, less a margin for what the kernels keep.
  MemoryManager(std::unique_ptr<Device> device, uint64_t host_bytes,
                std::optional<uint64_t> gpu_bytes, Warn warn);
  MemoryManager(const MemoryManager&) = delete;
  MemoryManager& operator=(const MemoryManager&) = delete;

  Device& device() const { return *device_; }
  bool is_gpu() const { return gpu_.has_value(); }
  const Budget& host_budget() const { return host_; }
  const Budget& device_budget() const { return gpu_ ? *gpu_ : host_; }
  void warn(const std::string& message) const;

  // The size to cut a matrix of `total` bytes to: a power of two, small enough for a stream of
  // them to leave most of the budget to others.
  size_t tile_bytes(uint64_t total) const;
  // What a batch's working memory should stay within, if it could use `wanted`.
  size_t work_bytes(uint64_t wanted = 0) const;
  // The same for a preparation.
  uint64_t preparing_bytes() const;

  Allocation allocate_pinned(size_t bytes);
  // Counts memory that is held elsewhere in the host, until the result is dropped.
  Reservation reserve(size_t bytes) { return charge(host_, bytes); }
  BufferPool& host_buffers() { return host_buffers_; }
  BufferPool& device_buffers() { return device_buffers_; }
  BufferPool& batch_state() { return batch_state_; }

  // Later tiles have the first claim on memory. They are forgotten when their owner drops them.
  void add(const Tiles& tiles);
  uint64_t added() const { return added_; }
  // Those that came while `added` went from `since` to `until`, first claim first.
  std::vector<std::weak_ptr<Tile>> tiles(uint64_t since, uint64_t until = UINT64_MAX) const;
  Placement placement() const;
  // What a pass could have of a budget: its room, and all that tiles and pools hold.
  uint64_t spare(const Budget& budget) const;

  // Whether memory has been freed, or tiles added or pushed out, since this was last set.
  bool has_changed();
  void set_changed(bool changed);
  // Frees the seats of earlier passes, if tiles want their memory.
  void free_idle_batch_state();

 private:
  struct Entry {
    uint64_t number;
    std::weak_ptr<Tile> tile;
  };

  Reservation charge(Budget& budget, size_t bytes);
  uint64_t all_room() const { return host_.room() + (gpu_ ? gpu_->room() : 0); }

  std::unique_ptr<Device> device_;
  DeviceInfo info_;
  Budget host_;
  std::optional<Budget> gpu_;
  Warn warn_;
  BufferPool host_buffers_;
  BufferPool device_buffers_;
  BufferPool batch_state_;
  std::vector<Entry> entries_;  // last claim first
  uint64_t added_ = 0;
  uint64_t least_room_ = 0;
  bool changed_ = false;
};

}  // namespace blindfetch
