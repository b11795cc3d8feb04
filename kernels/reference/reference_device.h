// A slow, short version of every kernel, which the other devices are checked against.
#pragma once

#include <memory>

#include "kernels/device.h"

namespace blindfetch {

// Returns a device that computes with plain loops, on the calling thread.
std::unique_ptr<Device> make_reference_device();

}  // namespace blindfetch
