// Times each kernel on one device. It uses only kernels/, so it builds on a bare GPU machine.
#pragma once

#include <ostream>

#include "kernels/device.h"

namespace blindfetch::bench {

// `size` is the bytes of the matrix that the read and the word product pass over. Each kernel is
// first checked against the reference, on a smaller shape.
void time_kernels(Device& device, size_t size, bool json, std::ostream& out);

}  // namespace blindfetch::bench
