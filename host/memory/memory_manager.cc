#include "host/memory/memory_manager.h"

#include <algorithm>
#include <bit>
#include <ranges>
#include <utility>

#include "base/sizes.h"
#include "host/memory/tile_stream.h"

namespace blindfetch {

MemoryManager::MemoryManager(std::unique_ptr<Device> device, uint64_t host_bytes,
                             std::optional<uint64_t> gpu_bytes, Warn warn)
    : device_(std::move(device)),
      info_(device_->info()),
      host_(host_bytes, "--memory"),
      warn_(std::move(warn)),
      host_buffers_([this](size_t bytes) { return allocate_pinned(bytes); }),
      device_buffers_([this](size_t bytes) { return device_->allocate(bytes); }),
      batch_state_([this](size_t bytes) { return device_->allocate(bytes); }) {
  if (const uint64_t free = info_.own_memory; free > 0) {
    const uint64_t usable = free - std::min(free / 4, 2 * kGiB);
    gpu_.emplace(std::min(gpu_bytes.value_or(usable), usable), "--gpu-memory");
  }
  transfers_ = std::make_unique<Transfers>(
      *device_, gpu_ ? std::bit_floor(std::min(gpu_->limit() / 128, 256 * kMiB)) : 0);
  device_->set_allocation_hook(
      [this](size_t bytes) { return charge(gpu_ ? *gpu_ : host_, bytes); });
}

void MemoryManager::warn(const std::string& message) const {
  if (warn_) warn_(message);
}

// A matrix that fits twice will seldom stream, and products run faster on larger tiles.
size_t MemoryManager::tile_bytes(uint64_t total, uint64_t most) const {
  const uint64_t limit = device_budget().limit();
  return std::bit_floor(std::clamp<uint64_t>(
      std::min(limit / (total <= limit / 2 ? 16 : 64), host_.limit() / 16), 1, most));
}

size_t MemoryManager::work_bytes(uint64_t wanted) const {
  return std::min(std::max(info_.scratch_bytes, wanted), device_budget().limit() / 8);
}

uint64_t MemoryManager::preparing_bytes() const {
  return std::max(device_budget().room() / 2, device_budget().limit() / 8);
}

Allocation MemoryManager::allocate_pinned(size_t bytes) {
  Reservation charged = charge(host_, bytes);
  return device_->allocate_pinned(bytes).holding(std::move(charged));
}

OptionalMemory MemoryManager::allocate_optional(size_t bytes) {
  if (!gpu_ || gpu_->room() < bytes + (gpu_->limit() / 2)) return nullptr;
  if (const Placement placed = placement(); placed.ram + placed.disk > 0) return nullptr;
  std::erase_if(optional_, [](const OptionalEntry& entry) { return entry.memory.expired(); });
  OptionalMemory memory;
  try {
    memory = std::make_shared<Allocation>(device_->allocate(bytes));
  } catch (const Error&) {
    return nullptr;  // another program may have taken it; a failed GPU shows at the next call
  }
  optional_.push_back({memory, bytes});
  return memory;
}

void MemoryManager::free_optional() {
  for (const OptionalEntry& entry : std::exchange(optional_, {})) {
    if (const OptionalMemory memory = entry.memory.lock()) *memory = {};
  }
}

// Evicts tiles of the first `entries` until the budget has that much room. Returns the first
// failure to save one, if there was any.
std::exception_ptr MemoryManager::evict(const Budget& budget, uint64_t bytes, size_t entries) {
  const bool on_device = &budget == &device_budget();
  if (on_device && budget.room() < bytes) free_optional();
  std::exception_ptr unsaved;
  for (size_t i = 0; i < entries && budget.room() < bytes; ++i) {
    const std::shared_ptr<Tile> tile = entries_[i].tile.lock();
    if (!tile || !(on_device ? tile->on_device : tile->in_host.buffer)) continue;
    if (on_device) {
      try {
        tile->save();
      } catch (const Error& error) {
        if (error.kind() == ErrorKind::kDevice) throw;
        if (!unsaved) unsaved = std::current_exception();
        continue;  // the disk may have others already
      }
      tile->on_device = {};
    } else {
      tile->in_host = {};
    }
    changed_ = true;
  }
  return unsaved;
}

// Makes room by evicting tiles, and then by trimming the pools.
Reservation MemoryManager::charge(Budget& budget, size_t bytes) {
  const std::exception_ptr unsaved =
      evict(budget, bytes, bytes <= budget.limit() ? entries_.size() : 0);
  for (BufferPool* pool : {&batch_state_, &device_buffers_, &host_buffers_}) {
    if (budget.room() < bytes) pool->trim();
  }
  if (unsaved && budget.room() < bytes) std::rethrow_exception(unsaved);
  return budget.charge(bytes);
}

// Priorities follow bit-reversed order. However many tiles fit, they are then spread evenly, so
// that a scan computes on tiles in memory while it reads the others.
void MemoryManager::add(const Tiles& tiles) {
  free_optional();
  if (std::erase_if(entries_, [](const Entry& entry) { return entry.tile.expired(); }) > 0) {
    std::erase_if(shared_, [](const auto& entry) { return entry.second.expired(); });
  }
  std::vector<size_t> order{0};
  for (size_t gap = std::bit_ceil(tiles.size()) / 2; gap > 0; gap /= 2) {
    for (size_t i = 0, count = order.size(); i < count; ++i) order.push_back(order[i] + gap);
  }
  for (const size_t index : std::views::reverse(order)) {
    if (index >= tiles.size() || std::exchange(tiles[index]->is_registered, true)) continue;
    entries_.push_back({added_++, tiles[index]});
  }
  changed_ = true;
}

std::shared_ptr<Tile> MemoryManager::share(const TileKey& key,
                                           const std::function<std::shared_ptr<Tile>()>& make) {
  std::weak_ptr<Tile>& known = shared_[key];
  std::shared_ptr<Tile> tile = known.lock();
  if (!tile) known = tile = make();
  return tile;
}

void MemoryManager::set_replaced_flag(uint64_t since, const ReplacedFlag& flag) {
  for (Entry& entry : entries_) {
    if (entry.number >= since && !entry.is_replaced) entry.is_replaced = flag;
  }
}

void MemoryManager::demote_replaced() {
  bool is_any_new = false;
  for (Entry& entry : entries_) {
    if (!entry.is_replaced || !*entry.is_replaced) continue;
    is_any_new = !std::exchange(entry.is_demoted, true) || is_any_new;
  }
  if (!is_any_new) return;
  std::ranges::sort(entries_, {},
                    [](const Entry& entry) { return std::pair(!entry.is_demoted, entry.number); });
  uint64_t off_device = 0;
  uint64_t largest = 0;
  for (const Entry& entry : entries_) {
    const std::shared_ptr<Tile> tile = entry.tile.lock();
    const uint64_t bytes = tile ? std::max(tile->bytes(), tile->buffer_bytes()) : 0;
    largest = std::max(largest, bytes);
    if (tile && !entry.is_demoted && !tile->on_device) off_device += bytes;
  }
  if (off_device == 0) return;
  // Loading leaves room for a few tiles to stream through.
  const uint64_t wanted = off_device + ((TileStream::kReads + 1) * largest);
  const auto demoted = static_cast<size_t>(std::ranges::count(entries_, true, &Entry::is_demoted));
  evict(device_budget(), wanted, demoted);
  if (gpu_ && gpu_->room() < wanted) evict(host_, wanted - gpu_->room(), demoted);
}

std::vector<std::weak_ptr<Tile>> MemoryManager::tiles(uint64_t since, uint64_t until) const {
  std::vector<std::weak_ptr<Tile>> tiles;
  for (const Entry& entry : std::views::reverse(entries_)) {
    if (entry.number >= since && entry.number < until) tiles.push_back(entry.tile);
  }
  return tiles;
}

Placement MemoryManager::placement() const {
  Placement placed;
  for (const Entry& entry : entries_) {
    const std::shared_ptr<Tile> tile = entry.tile.lock();
    if (!tile) continue;
    if (tile->on_device) {
      (gpu_ ? placed.gpu : placed.ram) += tile->bytes();
    } else {
      (tile->in_host.buffer ? placed.ram : placed.disk) += tile->bytes();
    }
  }
  return placed;
}

uint64_t MemoryManager::spare(const Budget& budget) const {
  const Placement placed = placement();
  const uint64_t device_pools = device_buffers_.bytes() + batch_state_.bytes();
  uint64_t optional = 0;
  for (const OptionalEntry& entry : optional_) optional += entry.memory.expired() ? 0 : entry.bytes;
  if (&budget != &host_) return budget.room() + placed.gpu + device_pools + optional;
  return budget.room() + placed.ram + host_buffers_.bytes() + (gpu_ ? 0 : device_pools);
}

bool MemoryManager::has_changed() {
  least_room_ = std::min(least_room_, all_room());
  return changed_ || all_room() > least_room_;
}

void MemoryManager::set_changed(bool changed) {
  changed_ = changed;
  least_room_ = all_room();
}

void MemoryManager::free_idle_batch_state() {
  const Placement placed = placement();
  if (placed.disk > 0 || (gpu_ && placed.ram > 0)) batch_state_.trim();
}

}  // namespace blindfetch
