// The test that a device passes before it may answer a query.
#pragma once

#include "kernels/cpu/isa_kernels.h"
#include "kernels/device.h"

namespace blindfetch {

// Compares the device's kernels with the reference's. Throws a kDevice Error that names the first
// to differ.
void self_test(Device& device);

// Does the same for an instruction set's sliced field product, which those cases are too small for.
void self_test_slicing(const cpu::IsaKernels& isa);

}  // namespace blindfetch
