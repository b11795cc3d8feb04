// Buffers that are kept to be used again.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "base/allocation.h"

namespace blindfetch {

// Reuses buffers to avoid allocating them. It holds no more than have been in use at once.
class BufferPool {
 public:
  using Allocate = std::function<Allocation(size_t bytes)>;

  // The pool calls `allocate` whenever it needs a new buffer.
  explicit BufferPool(Allocate allocate) : allocate_(std::move(allocate)) {}

  // Returns a buffer of at least `bytes`, which may hold old data. Dropping it gives it back.
  Allocation take(size_t bytes);

  // Frees the buffers that are not in use.
  void trim();

  // Returns the total size of the buffers, in use or not.
  uint64_t bytes() const;

 private:
  struct Held {
    bool idle() const { return !memory.is_shared(); }

    Allocation memory;
    size_t bytes;
  };

  Allocate allocate_;
  std::vector<Held> held_;  // smallest first
};

}  // namespace blindfetch
