// Times each kernel on one device. It uses only kernels/, so it builds on a bare GPU machine.
#pragma once

#include <ostream>

#include "kernels/device.h"

namespace blindfetch::bench {

// Prints the time of each kernel. `size` is the bytes of the matrix that the read and the word
// product scan. Each kernel is first checked against the reference, on a smaller shape, and
// kVerification is thrown if they differ.
void time_kernels(Device& device, size_t size, bool json, std::ostream& out);

}  // namespace blindfetch::bench
