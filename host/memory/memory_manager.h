// One device and its memory.
#pragma once

#include <array>
#include <atomic>
#include <map>
#include <optional>

#include "base/sizes.h"
#include "host/memory/budget.h"
#include "host/memory/buffer_pool.h"
#include "host/memory/tile.h"
#include "kernels/transfers.h"

namespace blindfetch {

// Reports a problem that the work can continue after.
using Warn = std::function<void(const std::string& message)>;

// Becomes true once a later version has replaced the database that some tiles belong to.
using ReplacedFlag = std::shared_ptr<const std::atomic<bool>>;

// All that decides the bytes of a tile that is read from a database's slots.
using TileKey = std::array<uint64_t, 11>;

// The bytes of the tiles in each place.
struct Placement {
  Placement& operator+=(const Placement& other) {
    return *this = {gpu + other.gpu, ram + other.ram, disk + other.disk};
  }

  uint64_t gpu = 0;
  uint64_t ram = 0;
  uint64_t disk = 0;
};

// Owns a device, and counts every allocation on it against a budget. An allocation evicts tiles if
// it must, so working memory comes first and tiles have the rest. Only one thread may use it at a
// time.
class MemoryManager {
 public:
  // Takes the budgets in bytes. A GPU's is by default, and at most, what it has free less a margin
  // for what the kernels keep.
  MemoryManager(std::unique_ptr<Device> device, uint64_t host_bytes,
                std::optional<uint64_t> gpu_bytes, Warn warn);
  MemoryManager(const MemoryManager&) = delete;
  MemoryManager& operator=(const MemoryManager&) = delete;

  // These return the device, and whether it has memory of its own.
  Device& device() const { return *device_; }
  bool is_gpu() const { return gpu_.has_value(); }

  // Returns the way by which queries and answers are copied.
  Transfers& transfers() { return *transfers_; }

  // These return the budgets of host and device memory, which on a CPU are the same object.
  const Budget& host_budget() const { return host_; }
  const Budget& device_budget() const { return gpu_ ? *gpu_ : host_; }

  // Passes a message to the Warn callback, if there is one.
  void warn(const std::string& message) const;

  // Returns the tile size for a matrix of `total` bytes: a power of two, small enough that
  // streaming such tiles leaves most of the budget free, and at most `most`.
  size_t tile_bytes(uint64_t total, uint64_t most = kGiB) const;

  // Returns the bytes that a batch's working memory should stay within, if it could use `wanted`.
  size_t work_bytes(uint64_t wanted = 0) const;

  // Returns the bytes that a preparation's working memory should stay within.
  uint64_t preparing_bytes() const;

  // Returns host memory that the device can copy from directly. Throws OverBudget if evicting tiles
  // does not make room for it.
  Allocation allocate_pinned(size_t bytes);

  // Returns memory for data that only makes a GPU's scans faster, or null. It is given only while
  // every tile is on the GPU and half of the budget stays free. It is emptied before anything is
  // evicted, and when tiles are added. A CPU gets none: its host has other uses for memory.
  OptionalMemory allocate_optional(size_t bytes);

  // Counts host memory that was allocated elsewhere, until the result is dropped. It evicts and
  // throws as `allocate_pinned` does.
  Reservation reserve(size_t bytes) { return charge(host_, bytes); }

  // These return the pools of pinned host buffers, of device buffers, and of scans' BatchStates.
  BufferPool& host_buffers() { return host_buffers_; }
  BufferPool& device_buffers() { return device_buffers_; }
  BufferPool& batch_state() { return batch_state_; }

  // Registers tiles without loading them. Tiles that are added later have priority for memory. A
  // tile is forgotten when its owners drop it, and is passed over if it is registered already.
  void add(const Tiles& tiles);

  // Returns the live tile that was made for `key`, or else the one that `make` gives. So schemes
  // that read the same slots in the same order hold them once.
  std::shared_ptr<Tile> share(const TileKey& key,
                              const std::function<std::shared_ptr<Tile>()>& make);

  // Gives a flag to the tiles that have none, and were added since `added()` returned `since`.
  void set_replaced_flag(uint64_t since, const ReplacedFlag& flag);

  // Gives the tiles whose flags have been set the lowest priority, and evicts as many of them as
  // make room for the others.
  void demote_replaced();

  // Returns how many tiles have ever been added.
  uint64_t added() const { return added_; }

  // Returns the tiles that were added while `added()` went from `since` to `until`, highest
  // priority first.
  std::vector<std::weak_ptr<Tile>> tiles(uint64_t since, uint64_t until = UINT64_MAX) const;

  // Returns where the tiles are kept at present.
  Placement placement() const;

  // Returns the bytes of a budget that a scan could get: its room, and all that tiles, pools and
  // optional memory hold.
  uint64_t spare(const Budget& budget) const;

  // Returns whether memory has been freed, or tiles added or evicted, since `set_changed(false)`.
  bool has_changed();

  // Sets what `has_changed` returns until the next such change.
  void set_changed(bool changed);

  // Frees the pooled BatchStates of earlier scans, if some tiles are not on the device.
  void free_idle_batch_state();

 private:
  struct Entry {
    uint64_t number;
    std::weak_ptr<Tile> tile;
    ReplacedFlag is_replaced;
    bool is_demoted = false;
  };

  struct OptionalEntry {
    std::weak_ptr<Allocation> memory;
    size_t bytes;
  };

  void free_optional();
  Reservation charge(Budget& budget, size_t bytes);
  std::exception_ptr evict(const Budget& budget, uint64_t bytes, size_t entries);
  uint64_t all_room() const { return host_.room() + (gpu_ ? gpu_->room() : 0); }

  std::unique_ptr<Device> device_;
  DeviceInfo info_;
  Budget host_;
  std::optional<Budget> gpu_;
  Warn warn_;
  BufferPool host_buffers_;
  BufferPool device_buffers_;
  BufferPool batch_state_;
  std::unique_ptr<Transfers> transfers_;
  std::vector<Entry> entries_;  // lowest priority first, which is the order of eviction
  std::map<TileKey, std::weak_ptr<Tile>> shared_;
  std::vector<OptionalEntry> optional_;
  uint64_t added_ = 0;
  uint64_t least_room_ = 0;
  bool changed_ = false;
};

}  // namespace blindfetch
