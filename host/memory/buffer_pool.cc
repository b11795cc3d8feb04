#include "host/memory/buffer_pool.h"

#include <algorithm>

namespace blindfetch {

Allocation BufferPool::take(size_t bytes) {
  for (const Held& held : held_) {
    if (held.idle() && held.bytes >= bytes) return held.memory;
  }
  if (const auto small = std::ranges::find_if(held_, &Held::idle); small != held_.end()) {
    held_.erase(small);
  }
  Allocation memory = allocate_(bytes);
  held_.insert(std::ranges::upper_bound(held_, bytes, {}, &Held::bytes), {memory, bytes});
  return memory;
}

void BufferPool::trim() {
  std::erase_if(held_, [](const Held& held) { return held.idle(); });
}

uint64_t BufferPool::bytes() const {
  uint64_t total = 0;
  for (const Held& held : held_) total += held.bytes;
  return total;
}

}  // namespace blindfetch
