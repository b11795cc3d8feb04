// The memory calls of a device that computes in the host's own memory.
#pragma once

#include <algorithm>

#include "base/allocation.h"
#include "kernels/device.h"

namespace blindfetch {

// A device whose calls are done when they return, and for which any host pointer serves as a device
// pointer.
class HostMemoryDevice : public Device {
 public:
  void upload(void* to, ByteView from) final { copy(to, from.data(), from.size()); }
  void download(ByteSpan to, const void* from) final { copy(to.data(), from, to.size()); }
  void upload_rows(DeviceStream /*stream*/, const RowCopy& rows) final { copy_rows(rows); }
  void download_rows(DeviceStream /*stream*/, const RowCopy& rows) final { copy_rows(rows); }
  void copy_rows(const RowCopy& rows) final {
    for (size_t i = 0; i < rows.count; ++i) copy(rows.to[i], rows.from[i], rows.bytes);
  }
  void copy(void* to, const void* from, size_t bytes) final {
    std::copy_n(static_cast<const uint8_t*>(from), bytes, static_cast<uint8_t*>(to));
  }
  void zero(void* to, size_t bytes) final { std::fill_n(static_cast<uint8_t*>(to), bytes, 0); }
  Event record(DeviceStream /*stream*/) final { return {}; }
  void order_after(DeviceStream /*stream*/, const Event& /*event*/) final {}
  void wait_for(const Event& /*event*/) final {}
  void wait() final {}

  PinnedAllocator pinned_allocator() const final { return allocate_aligned; }

  void arrange_rows(ByteMatrix& matrix, const uint8_t* rows) final {
    write_rows(matrix, 0, {rows, matrix.rows * matrix.columns});
  }

 private:
  Allocation allocate_without_hook(size_t bytes) final { return allocate_aligned(bytes); }
};

}  // namespace blindfetch
