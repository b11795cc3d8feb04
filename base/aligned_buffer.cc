#include "base/aligned_buffer.h"

#include <sys/mman.h>

#include <cstring>
#include <new>

#include "base/error.h"
#include "base/sizes.h"

namespace blindfetch {

std::shared_ptr<void> allocate_aligned(size_t bytes) {
  constexpr size_t kHugePage = 2 * kMiB;
  if (bytes < kHugePage) {
    constexpr std::align_val_t kCacheLine{64};
    void* memory = ::operator new(bytes, kCacheLine);
    std::memset(memory, 0, bytes);
    return {memory, [](void* block) { ::operator delete(block, kCacheLine); }};
  }
  size_t space = round_up(bytes, kHugePage) + kHugePage;
  void* memory = mmap(nullptr, space, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) {
    fail(ErrorKind::kUnavailable, "out of memory: cannot allocate ", format_size(bytes));
  }
  const std::shared_ptr<void> mapping(memory, [space](void* block) { munmap(block, space); });
  std::align(kHugePage, bytes, memory, space);
  madvise(memory, bytes, MADV_HUGEPAGE);  // only a hint: small pages work too
  return {mapping, memory};
}

}  // namespace blindfetch
