#include "host/memory/tile_stream.h"

#include <utility>

namespace blindfetch {

TileStream::~TileStream() {
  try {
    for (const Entry& entry : plan_) memory_manager_.device().wait_for(entry.arrival);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a failed device copies nothing more
  }
}

void TileStream::plan(std::shared_ptr<Tile> tile, Keep keep) {
  plan_.push_back({std::move(tile), keep});
}

Allocation TileStream::next() {
  read_ahead();
  Entry& entry = plan_.front();
  Allocation memory = entry.tile ? entry.tile->on_device : Allocation();
  if (entry.tile && !memory) {
    memory = bring(entry);
    if (entry.keep == Keep::kOnDevice) {
      entry.tile->on_device = memory;
      entry.tile->in_host = {};
    }
  } else if (entry.uploaded) {
    memory_manager_.device().wait_for(entry.arrival);  // it became resident during this upload
  }
  started_ -= entry.copy.buffer ? 1 : 0;
  --seen_;
  plan_.pop_front();
  read_ahead();
  upload_ahead();
  return memory;
}

void TileStream::read_ahead() {
  for (; seen_ < plan_.size() && started_ < kReads; ++seen_) {
    if (Entry& entry = plan_[seen_]; entry.tile && !entry.tile->on_device) start(entry);
  }
}

void TileStream::start(Entry& entry) {
  const Tile& tile = *entry.tile;
  entry.copy = tile.in_host;
  if (!entry.copy.buffer) {
    const bool lasting =
        entry.keep == Keep::kInHost ||
        (entry.keep == Keep::kOnDevice && !memory_manager_.is_gpu() && tile.is_arranged());
    entry.copy.buffer = lasting ? memory_manager_.allocate_pinned(tile.buffer_bytes())
                                : memory_manager_.host_buffers().take(tile.buffer_bytes());
    const ByteSpan buffer(entry.copy.buffer.data<uint8_t>(), tile.buffer_bytes());
    // What is read once may well be in the system's cache, as after a build or a restart.
    const Access access = entry.keep == Keep::kNowhere ? Access::kDirect : Access::kBuffered;
    entry.read = std::async(std::launch::async, &Tile::read, entry.tile.get(), buffer, access);
  }
  ++started_;
}

void TileStream::upload(Entry& entry) {
  if (entry.uploaded) return;
  entry.uploaded = device_memory(entry.copy.bytes.size(),
                                 entry.keep == Keep::kOnDevice && entry.tile->is_arranged());
  Device& device = memory_manager_.device();
  device.upload_rows(DeviceStream::kUpload, {{entry.uploaded.data<uint8_t>(), 0},
                                             {entry.copy.bytes.data(), 0},
                                             1,
                                             entry.copy.bytes.size()});
  entry.arrival = device.record(DeviceStream::kUpload);
}

// Starts the upload of the next tile if its read has finished. It does not wait for the read: if
// the disk is that far behind, the upload is not what takes the time.
void TileStream::upload_ahead() {
  for (size_t i = 0; memory_manager_.is_gpu() && i < seen_; ++i) {
    Entry& entry = plan_[i];
    if (!entry.copy.buffer) continue;
    if (entry.keep == Keep::kInHost) return;
    if (entry.read.valid()) {
      if (entry.read.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
      try {
        entry.copy.bytes = entry.read.get();
      } catch (const Error&) {
        return;  // `bring` meets the error again, and handles it
      }
    }
    upload(entry);
    return;
  }
}

Allocation TileStream::bring(Entry& entry) {
  Tile& tile = *entry.tile;
  if (!entry.copy.buffer) start(entry);  // it was evicted after `read_ahead` saw it
  try {
    if (entry.read.valid()) entry.copy.bytes = entry.read.get();
  } catch (const Error& error) {
    return tile.rebuild(error);
  }
  if (entry.keep == Keep::kInHost) {
    tile.in_host = entry.copy;
    return {};
  }
  Device& device = memory_manager_.device();
  Allocation memory = entry.copy.buffer;
  const uint8_t* rows = entry.copy.bytes.data();
  if (memory_manager_.is_gpu()) {
    // The host does not wait for this upload, so the next is queued behind it with no gap.
    upload(entry);
    device.order_after(DeviceStream::kCompute, entry.arrival);
    memory = entry.uploaded;
    rows = memory.data<const uint8_t>();
  }
  if (!tile.is_arranged()) {
    memory = device_memory(tile.bytes(), entry.keep == Keep::kOnDevice);
    tile.arrange(device, memory, rows);
  }
  if (entry.keep == Keep::kOnDevice) {
    device.wait();
    return memory;
  }
  // A GPU may still be reading both copies.
  return memory_manager_.is_gpu() ? memory.holding(std::pair(entry.copy.buffer, entry.uploaded))
                                  : memory;
}

Allocation TileStream::device_memory(size_t bytes, bool lasting) {
  return lasting ? memory_manager_.device().allocate(bytes)
                 : memory_manager_.device_buffers().take(bytes);
}

}  // namespace blindfetch
