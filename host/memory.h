// How much more memory this process can take without being killed for it.
#pragma once

#include <filesystem>
#include <string_view>

#include "kernels/device.h"

namespace blindfetch {

// The least that the machine and each of the process's cgroups have left, counting caches of files
// as free. `root` is where /proc and /sys lie.
uint64_t available_memory(const std::filesystem::path& root = "/");

// Fails with an estimate and `advice` where the host lacks the memory. A GPU refuses by itself.
void require_memory(const Device& device, uint64_t bytes, std::string_view advice);

}  // namespace blindfetch
