// The tuned CPU device.
#pragma once

#include <memory>
#include <string_view>

#include "kernels/cpu/isa_kernels.h"
#include "kernels/host_memory_device.h"

namespace blindfetch {

// The calls on polynomials that a client makes (ntt, inverse_ntt, lift, make_factors, multiply,
// switch_modulus, pack, unpack) neither branch on their contents nor leave copies of them in the
// device.
std::unique_ptr<HostMemoryDevice> make_cpu_device(size_t threads, std::string_view isa = "auto");
std::unique_ptr<HostMemoryDevice> make_cpu_device(size_t threads, const cpu::IsaKernels& isa);

}  // namespace blindfetch
