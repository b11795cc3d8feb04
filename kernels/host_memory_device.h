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
  void upload_rows(Rows<uint8_t> to, std::span<const ByteView> rows) final {
    for (size_t i = 0; i < rows.size(); ++i) upload(to[i], rows[i]);
  }
  std::vector<Bytes> download_rows(Rows<const uint8_t> from, size_t count, size_t bytes) final {
    std::vector<Bytes> rows(count);
    for (size_t i = 0; i < count; ++i) rows[i].assign(from[i], from[i] + bytes);
    return rows;
  }
  void copy(void* to, const void* from, size_t bytes) final {
    std::copy_n(static_cast<const uint8_t*>(from), bytes, static_cast<uint8_t*>(to));
  }
  void zero(void* to, size_t bytes) final { std::fill_n(static_cast<uint8_t*>(to), bytes, 0); }
  void wait() final {}

  Allocation allocate_pinned(size_t bytes) final { return allocate_aligned(bytes); }
  void upload_async(void* to, ByteView from) final { upload(to, from); }
  void wait_for_uploads() final {}

  void arrange_rows(ByteMatrix& matrix, const uint8_t* rows) final {
    write_rows(matrix, 0, {rows, matrix.rows * matrix.columns});
  }

 private:
  Allocation allocate_without_hook(size_t bytes) final { return allocate_aligned(bytes); }
};

}  // namespace blindfetch
