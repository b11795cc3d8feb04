// Copies between a GPU and ordinary pages. The driver would pass those through its own pinned
// buffer on one thread, at a tenth of the bus's speed, and a call at a time.
#pragma once

#include "base/bytes.h"
#include "base/thread_pool.h"
#include "kernels/cuda/resources.h"

namespace blindfetch::gpu {

// Makes large copies through a pinned buffer of its own, which several threads fill and empty.
class Staging {
 public:
  // Allocates the buffer, and starts the threads. `resources` must outlive this object.
  explicit Staging(const Resources& resources);

  // These do what Device's functions of those names do. A copy from or to pinned memory never
  // waits.
  void upload(void* to, ByteView from);
  void download(ByteSpan to, const void* from);
  void wait();

 private:
  // Returns room in the buffer that no copy in flight is using. It waits if the buffer is full.
  uint8_t* take(size_t bytes);
  void copy_in_pieces(uint8_t* to, ByteView from);

  const Resources& resources_;
  Allocation memory_;
  size_t used_ = 0;
  ThreadPool threads_;
};

}  // namespace blindfetch::gpu
