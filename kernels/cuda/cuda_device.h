// The CUDA device. This header needs no CUDA toolkit.
#pragma once

#include <memory>

#include "kernels/device.h"

namespace blindfetch {

// Zero unless this build has CUDA and the machine has a driver.
int gpu_count();

// Fails with kDevice, and the reason, where the GPU cannot be used.
std::unique_ptr<Device> open_gpu(int ordinal);

}  // namespace blindfetch
