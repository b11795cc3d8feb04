// Zeroed memory aligned for vector loads, in huge pages when it is large.
#pragma once

#include <cstddef>
#include <memory>

namespace blindfetch {

inline constexpr size_t kPageBytes = 4096;

// A multiple of kPageBytes starts on a page, as direct reads need.
std::shared_ptr<void> allocate_aligned(size_t bytes);

// The same memory, which keeps `companion` alive until it has been freed itself.
inline std::shared_ptr<void> tied(std::shared_ptr<void> memory, std::shared_ptr<void> companion) {
  void* address = memory.get();
  return {address, [memory = std::move(memory), companion = std::move(companion)](void*) mutable {
            memory.reset();
            companion.reset();
          }};
}

}  // namespace blindfetch
