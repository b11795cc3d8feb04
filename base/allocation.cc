#include "base/allocation.h"

#include <sys/mman.h>

#include <cstring>
#include <new>

#include "base/error.h"
#include "base/sizes.h"

namespace blindfetch {

Allocation allocate_aligned(size_t bytes) {
  constexpr size_t kHugePage = 2 * kMiB;
  if (bytes < kHugePage) {
    const std::align_val_t alignment{bytes % kPageBytes == 0 ? kPageBytes : 64};
    void* memory = ::operator new(bytes, alignment);
    std::memset(memory, 0, bytes);
    return {memory, [alignment](void* block) { ::operator delete(block, alignment); }};
  }
  // A scan of small pages is bound by address translation, and prefetchers stop at each one's end.
  size_t space = round_up(bytes, kHugePage) + kHugePage;
  void* memory = mmap(nullptr, space, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) {
    fail(ErrorKind::kUnavailable, "out of memory: cannot allocate ", format_size(bytes));
  }
  const auto unmap = [mapping = memory, space](void* /*aligned*/) { munmap(mapping, space); };
  std::align(kHugePage, bytes, memory, space);
  madvise(memory, bytes, MADV_HUGEPAGE);  // only a hint: small pages work too
  return {memory, unmap};
}

}  // namespace blindfetch
