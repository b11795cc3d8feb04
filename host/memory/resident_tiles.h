// Fills a store's free memory with tiles, and keeps room to stream the others.
#pragma once

#include "host/memory/memory_manager.h"
#include "host/memory/preparation.h"

namespace blindfetch {

// Of the tiles that were added since `since`, loads what fits on the device, and beside a GPU what
// then fits in the host. It leaves room to stream the rest. False if there was nothing to load.
bool load_resident_tiles(MemoryManager& memory_manager, uint64_t since, const Yield& yield);

// Fails if some of the tiles that were added before `until` are off the device, or `work_bytes`
// would push them off, and a pass over them would not fit.
void require_room_to_stream(const MemoryManager& memory_manager, uint64_t until,
                            uint64_t work_bytes = 0);

}  // namespace blindfetch
