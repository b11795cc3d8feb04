#include "host/scheduler/prepared_tiles.h"

#include <algorithm>
#include <numeric>

#include "base/sizes.h"
#include "host/memory/tile_file.h"

namespace blindfetch {
namespace {

// What the tiles of one recipe share.
struct Form {
  Store& store;
  Recipe recipe;
  std::unique_ptr<TileFile> file;
  std::vector<bool> saved;

  void save(size_t tile, const void* memory, const Yield& yield) {
    if (saved[tile]) return;
    if (!file) file = TileFile::create({}, recipe.sizes);
    file->write(tile, store.device(), memory, yield);
    saved[tile] = true;
  }

  // Runs work on the cache that can be done without. False, after a warning, if it failed.
  bool attempt(const std::function<void()>& work, const char* outcome) const {
    try {
      work();
      return true;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kDevice) throw;
      store.warn(concat(error.what(), "; ", outcome));
      return false;
    }
  }
};

class PreparedTile final : public Tile {
 public:
  PreparedTile(std::shared_ptr<Form> form, size_t index) : form_(std::move(form)), index_(index) {}

  size_t bytes() const override { return form_->recipe.sizes[index_]; }
  size_t buffer_bytes() const override { return round_up(bytes(), kPageBytes); }

  ByteView read(ByteSpan buffer, Access access) const override {
    form_->file->read(index_, buffer, access);
    return buffer.first(bytes());
  }

  void save() override {
    form_->save(index_, on_device.get(), [] {});
  }

  std::shared_ptr<void> rebuild(const Error& cause) override {
    form_->store.warn(concat(cause.what(), "; preparing that part again"));
    Device& device = form_->store.device();
    std::shared_ptr<void> memory = device.allocate(bytes());
    form_->recipe.make(index_, 1, {[&] { return memory; }, [](const Bytes& /*note*/) {}, [] {}});
    form_->attempt([&] { form_->file->write(index_, device, memory.get(), [] {}); },
                   "the cache stays damaged");
    return memory;
  }

 private:
  std::shared_ptr<Form> form_;
  size_t index_;
};

constexpr const char* kWithoutCache = "going on without a cache";

// Makes every tile, and keeps an even spread of as many as there is room for.
class Maker {
 public:
  Maker(const Site& site, Form& form, PreparedTiles& result)
      : site_(site), form_(form), result_(result) {}

  // True if they are all in a draft of the cache.
  bool run() {
    caching_ =
        !site_.cache.empty() &&
        form_.attempt([&] { form_.file = TileFile::create(site_.cache, form_.recipe.sizes); },
                      kWithoutCache);
    form_.recipe.make(
        0, result_.tiles.size(),
        {[&] { return open(); }, [&](Bytes note) { close(std::move(note)); }, site_.yield});
    return caching_;
  }

 private:
  std::shared_ptr<void> open() {
    const std::vector<size_t>& sizes = form_.recipe.sizes;
    const size_t bytes = sizes[result_.notes.size()];
    if (result_.notes.empty()) {
      share_ = static_cast<double>(site_.store.device_budget().room()) /
               static_cast<double>(std::reduce(sizes.begin(), sizes.end()));
    }
    credit_ += share_ * static_cast<double>(bytes);
    keeps_ = credit_ >= static_cast<double>(bytes);
    if (keeps_) credit_ -= static_cast<double>(bytes);
    memory_ =
        keeps_ ? site_.store.device().allocate(bytes) : site_.store.device_buffers().take(bytes);
    return memory_;
  }

  void close(Bytes note) {
    const size_t index = result_.notes.size();
    site_.store.device().wait();
    if (caching_) write_to_cache(index);
    if (keeps_) {
      result_.tiles[index]->on_device = memory_;
    } else {
      form_.save(index, memory_.get(), site_.yield);
    }
    memory_ = nullptr;
    result_.notes.push_back(std::move(note));
  }

  // A full disk is no failure while every tile is still in memory.
  void write_to_cache(size_t index) {
    bool yielding = false;
    try {
      form_.save(index, memory_.get(), [&] {
        yielding = true;
        site_.yield();
        yielding = false;
      });
    } catch (const Error& error) {
      const bool relied_on = std::ranges::any_of(std::span(result_.tiles).first(index),
                                                 [](const auto& tile) { return !tile->on_device; });
      if (yielding || relied_on || error.kind() == ErrorKind::kDevice) throw;
      site_.store.warn(concat(error.what(), "; ", kWithoutCache));
      caching_ = false;
      form_.file = nullptr;
      form_.saved.assign(form_.saved.size(), false);
    }
  }

  const Site& site_;
  Form& form_;
  PreparedTiles& result_;
  bool caching_ = false;
  double share_ = 0;
  double credit_ = 0;
  bool keeps_ = false;
  std::shared_ptr<void> memory_;
};

}  // namespace

size_t prepared_tile_bytes(const Site& site, uint64_t total) {
  const size_t wanted = site.store.tile_bytes(total);
  // The default budget differs a little from start to start.
  const auto label = TileFile::label_of(site.cache);
  const bool will_do = label && label->tile_bytes <= 2 * wanted && label->tile_bytes >= wanted / 4;
  return will_do ? label->tile_bytes : wanted;
}

PreparedTiles prepare_tiles(const Site& site, Recipe recipe) {
  const TileFile::Label label{
      sha256({bytes_of(concat(site.store.device().info().kind, ' ', kMatrixOrderRevision, ' ',
                              recipe.sizes.size(), ' ')),
              bytes_of(recipe.sizes), recipe.key}),
      recipe.tile_bytes};
  const size_t count = recipe.sizes.size();
  const auto form = std::make_shared<Form>(Form{site.store, std::move(recipe)});
  PreparedTiles result;
  for (size_t i = 0; i < count; ++i) {
    result.tiles.push_back(std::make_shared<PreparedTile>(form, i));
  }
  site.store.add(result.tiles);

  form->attempt(
      [&] { form->file = TileFile::open(site.cache, label.key, form->recipe.sizes, result.notes); },
      "preparing it again");
  form->saved.assign(count, form->file != nullptr);
  if (form->file) return result;
  result.notes.clear();
  if (Maker(site, *form, result).run()) {
    form->attempt([&] { form->file->publish(label, result.notes); }, kWithoutCache);
  }
  return result;
}

}  // namespace blindfetch
