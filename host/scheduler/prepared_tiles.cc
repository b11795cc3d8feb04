#include "host/scheduler/prepared_tiles.h"

#include <algorithm>
#include <numeric>

#include "base/sizes.h"
#include "host/memory/tile_file.h"

namespace blindfetch {
namespace {

// The state that all the tiles of one TileSpec share.
struct TileSet {
  MemoryManager& memory_manager;
  TileSpec spec;
  std::unique_ptr<TileFile> file;
  std::vector<bool> saved;

  void save(size_t tile, const void* memory, const Yield& yield) {
    if (saved[tile]) return;
    if (!file) file = TileFile::create({}, spec.sizes);
    file->write(tile, memory_manager.device(), memory, yield);
    saved[tile] = true;
  }

  // Runs optional work on the cache. If it fails, warns with `outcome` and returns false.
  bool attempt(const std::function<void()>& work, const char* outcome) const {
    try {
      work();
      return true;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kDevice) throw;
      memory_manager.warn(concat(error.what(), "; ", outcome));
      return false;
    }
  }
};

class PreparedTile final : public Tile {
 public:
  PreparedTile(std::shared_ptr<TileSet> set, size_t index) : set_(std::move(set)), index_(index) {}

  size_t bytes() const override { return set_->spec.sizes[index_]; }
  size_t buffer_bytes() const override { return round_up(bytes(), kPageBytes); }

  ByteView read(ByteSpan buffer, Access access) const override {
    set_->file->read(index_, buffer, access);
    return buffer.first(bytes());
  }

  void save() override {
    set_->save(index_, on_device.data(), [] {});
  }

  Allocation rebuild(const Error& cause) override {
    set_->memory_manager.warn(concat(cause.what(), "; preparing that part again"));
    Device& device = set_->memory_manager.device();
    Allocation memory = device.allocate(bytes());
    set_->spec.make(index_, 1, {[&] { return memory; }, [](const Bytes& /*metadata*/) {}, [] {}});
    set_->attempt([&] { set_->file->write(index_, device, memory.data(), [] {}); },
                  "the cache stays damaged");
    return memory;
  }

 private:
  std::shared_ptr<TileSet> set_;
  size_t index_;
};

constexpr const char* kWithoutCache = "going on without a cache";

// Makes every tile, and keeps an even spread of as many as there is room for.
class Maker {
 public:
  Maker(const DeviceContext& device_context, TileSet& set, PreparedTiles& result)
      : device_context_(device_context), set_(set), result_(result) {}

  // Returns whether every tile was written to a cache file that is ready to publish.
  bool run() {
    caching_ =
        !device_context_.cache.empty() &&
        set_.attempt([&] { set_.file = TileFile::create(device_context_.cache, set_.spec.sizes); },
                     kWithoutCache);
    set_.spec.make(0, result_.tiles.size(),
                   {[&] { return open(); }, [&](Bytes metadata) { close(std::move(metadata)); },
                    device_context_.yield});
    return caching_;
  }

 private:
  Allocation open() {
    const std::vector<size_t>& sizes = set_.spec.sizes;
    const size_t bytes = sizes[result_.all_metadata.size()];
    if (result_.all_metadata.empty()) {
      resident_fraction_ =
          static_cast<double>(device_context_.memory_manager.device_budget().room()) /
          static_cast<double>(std::reduce(sizes.begin(), sizes.end()));
    }
    credit_ += resident_fraction_ * static_cast<double>(bytes);
    keeps_ = credit_ >= static_cast<double>(bytes);
    if (keeps_) credit_ -= static_cast<double>(bytes);
    memory_ = keeps_ ? device_context_.memory_manager.device().allocate(bytes)
                     : device_context_.memory_manager.device_buffers().take(bytes);
    return memory_;
  }

  void close(Bytes metadata) {
    const size_t index = result_.all_metadata.size();
    device_context_.memory_manager.device().wait();
    if (caching_) write_to_cache(index);
    if (keeps_) {
      result_.tiles[index]->on_device = memory_;
    } else {
      set_.save(index, memory_.data(), device_context_.yield);
    }
    memory_ = {};
    result_.all_metadata.push_back(std::move(metadata));
  }

  // A full disk is no failure while every tile is still in memory.
  void write_to_cache(size_t index) {
    bool yielding = false;
    try {
      set_.save(index, memory_.data(), [&] {
        yielding = true;
        device_context_.yield();
        yielding = false;
      });
    } catch (const Error& error) {
      const bool relied_on = std::ranges::any_of(std::span(result_.tiles).first(index),
                                                 [](const auto& tile) { return !tile->on_device; });
      if (yielding || relied_on || error.kind() == ErrorKind::kDevice) throw;
      device_context_.memory_manager.warn(concat(error.what(), "; ", kWithoutCache));
      caching_ = false;
      set_.file = nullptr;
      set_.saved.assign(set_.saved.size(), false);
    }
  }

  const DeviceContext& device_context_;
  TileSet& set_;
  PreparedTiles& result_;
  bool caching_ = false;
  double resident_fraction_ = 0;
  double credit_ = 0;
  bool keeps_ = false;
  Allocation memory_;
};

}  // namespace

size_t prepared_tile_bytes(const DeviceContext& device_context, uint64_t total) {
  const size_t wanted = device_context.memory_manager.tile_bytes(total);
  // The default budget differs a little from start to start.
  const auto label = TileFile::label_of(device_context.cache);
  const bool will_do = label && label->tile_bytes <= 2 * wanted && label->tile_bytes >= wanted / 4;
  return will_do ? label->tile_bytes : wanted;
}

PreparedTiles prepare_tiles(const DeviceContext& device_context, TileSpec spec) {
  const TileFile::Label label{
      sha256({bytes_of(concat(device_context.memory_manager.device().info().kind, ' ',
                              kMatrixOrderRevision, ' ', spec.sizes.size(), ' ')),
              bytes_of(spec.sizes), spec.key}),
      spec.tile_bytes};
  const size_t count = spec.sizes.size();
  const auto set =
      std::make_shared<TileSet>(TileSet{device_context.memory_manager, std::move(spec)});
  PreparedTiles result;
  for (size_t i = 0; i < count; ++i) {
    result.tiles.push_back(std::make_shared<PreparedTile>(set, i));
  }
  device_context.memory_manager.add(result.tiles);

  set->attempt(
      [&] {
        set->file =
            TileFile::open(device_context.cache, label.key, set->spec.sizes, result.all_metadata);
      },
      "preparing it again");
  set->saved.assign(count, set->file != nullptr);
  if (set->file) return result;
  result.all_metadata.clear();
  if (Maker(device_context, *set, result).run()) {
    set->attempt([&] { set->file->publish(label, result.all_metadata); }, kWithoutCache);
  }
  return result;
}

}  // namespace blindfetch
