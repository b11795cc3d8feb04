// The tuned CPU device.
#pragma once

#include <memory>
#include <string_view>

#include "kernels/cpu/isa_kernels.h"
#include "kernels/host_memory_device.h"

namespace blindfetch {

// Returns a device that computes on this many threads, with the named instruction set or table.
std::unique_ptr<HostMemoryDevice> make_cpu_device(size_t threads, std::string_view isa = "auto");
std::unique_ptr<HostMemoryDevice> make_cpu_device(size_t threads, const cpu::IsaKernels& isa);

}  // namespace blindfetch
