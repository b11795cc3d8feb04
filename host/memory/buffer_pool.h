// Buffers that are kept to be used again.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "base/allocation.h"

namespace blindfetch {

// It holds no more buffers than have been in use at once.
class BufferPool {
 public:
  using Allocate = std::function<Allocation(size_t bytes)>;

  explicit BufferPool(Allocate allocate) : allocate_(std::move(allocate)) {}

  // Dropping it gives it back.
  Allocation take(size_t bytes);
  // Frees those that are not in use.
  void trim();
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
