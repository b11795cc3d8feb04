// The plain twin of every kernel: slow, short, and the judge of the other devices.
#pragma once

#include <memory>

#include "kernels/device.h"

namespace blindfetch {

std::unique_ptr<Device> make_reference_device();

}  // namespace blindfetch
