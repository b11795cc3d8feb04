// Fills a MemoryManager's free memory with tiles, and keeps room to stream the others.
#pragma once

#include "host/memory/memory_manager.h"
#include "host/memory/preparation.h"

namespace blindfetch {

// Loads as many tiles as fit on the device and then, with a GPU, in host memory, and leaves room to
// stream the rest. It considers only tiles that were added after MemoryManager::added returned
// `since`. Returns false if there was nothing to load.
bool load_resident_tiles(MemoryManager& memory_manager, uint64_t since, const Yield& yield);

// Checks the tiles that were added before MemoryManager::added returned `until`. If some are off
// the device, or `work_bytes` of working memory would evict them, throws OverBudget unless a scan
// that streams them fits.
void require_room_to_stream(const MemoryManager& memory_manager, uint64_t until,
                            uint64_t work_bytes = 0);

}  // namespace blindfetch
