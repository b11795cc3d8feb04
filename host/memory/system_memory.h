// This process's memory: how much more it can take without being killed, and where that may go.
#pragma once

#include <cstdint>
#include <filesystem>

namespace blindfetch {

// Returns the fewest bytes that the machine or any of the process's cgroups has left, counting the
// page cache as free. `root` is the folder that holds proc and sys.
uint64_t available_memory(const std::filesystem::path& root = "/");

// Makes the allocator keep up to 1 GiB of freed memory. With a GPU, the page faults of a batch's
// fresh queries and replies would otherwise take longer than its scan.
void keep_freed_memory();

// Gives the allocator one arena for each processor, in place of eight. Each keeps what it has
// freed, and threads come and go, so with more a server would seem to grow for hours. Call it at
// the start.
void limit_allocator_arenas();

// Turns core files off, and where the machine has swap, locks all memory that is ever touched.
// Returns false if that would take a higher limit on locked memory.
bool keep_memory_off_disk(const std::filesystem::path& root = "/");

}  // namespace blindfetch
