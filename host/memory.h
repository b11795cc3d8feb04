// How much more memory this process can take without being killed for it.
#pragma once

#include <cstdint>
#include <filesystem>

namespace blindfetch {

// The least that the machine and each of the process's cgroups have left, counting caches of files
// as free. `root` is where /proc and /sys lie.
uint64_t available_memory(const std::filesystem::path& root = "/");

}  // namespace blindfetch
