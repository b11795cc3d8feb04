// Zeroed memory aligned for vector loads, in huge pages when it is large.
#pragma once

#include <cstddef>
#include <memory>

namespace blindfetch {

// A scan of 4 KiB pages is bound by address translation, and prefetchers stop at each page's end.
std::shared_ptr<void> allocate_aligned(size_t bytes);

}  // namespace blindfetch
