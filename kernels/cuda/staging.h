// Copies between a GPU and ordinary pages. The driver would pass those through its own pinned
// buffer on one thread, at a tenth of the bus's speed, and a call at a time.
#pragma once

#include <functional>

#include "base/bytes.h"
#include "base/thread_pool.h"
#include "kernels/cuda/resources.h"
#include "kernels/views.h"

namespace blindfetch::gpu {

// Makes large copies through a pinned buffer of its own, which several threads fill and empty.
class Staging {
 public:
  // Allocates the buffer, and starts the threads. `resources` must outlive this object.
  explicit Staging(const Resources& resources);

  // These do what Device's functions of those names do.
  void upload(void* to, ByteView from);
  void download(ByteSpan to, const void* from);
  void upload_rows(Rows<uint8_t> to, std::span<const ByteView> rows);
  std::vector<Bytes> download_rows(Rows<const uint8_t> from, size_t count, size_t bytes);
  void wait();

 private:
  // Returns room in the buffer that no copy in flight is using. It waits if the buffer is full.
  uint8_t* take(size_t bytes);
  // Calls copy(i) for each of `count` pieces, which have `bytes` in all.
  void share_out(size_t count, size_t bytes, const std::function<void(size_t)>& copy);
  void copy_in_pieces(uint8_t* to, ByteView from);

  const Resources& resources_;
  Allocation memory_;
  size_t used_ = 0;
  ThreadPool threads_;
};

}  // namespace blindfetch::gpu
