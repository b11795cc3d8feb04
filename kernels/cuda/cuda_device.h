// The CUDA device. This header needs no CUDA toolkit.
#pragma once

#include <memory>

#include "kernels/device.h"

namespace blindfetch {

// Whether this build has CUDA and the machine has a driver and a GPU.
bool gpu_present();

// Fails with kDevice, and the reason, where the GPU cannot be used.
std::unique_ptr<Device> make_cuda_device();

}  // namespace blindfetch
