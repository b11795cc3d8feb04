// This process's memory: how much more it can take without being killed, and where that may go.
#pragma once

#include <cstdint>
#include <filesystem>

namespace blindfetch {

// The least that the machine and each of the process's cgroups have left, counting caches of files
// as free. `root` is where /proc and /sys lie.
uint64_t available_memory(const std::filesystem::path& root = "/");

// Has the allocator keep up to 1 GiB that was freed. Beside a GPU, the page faults of a batch's
// fresh queries and replies would take longer than its pass.
void keep_freed_memory();

// Turns core files off, and where the machine has swap, locks all memory that is ever touched.
// Returns false if that would take a higher limit on locked memory.
bool keep_memory_off_disk(const std::filesystem::path& root = "/");

}  // namespace blindfetch
