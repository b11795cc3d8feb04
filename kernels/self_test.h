// The test that a device passes before it may answer a query.
#pragma once

#include "kernels/device.h"

namespace blindfetch {

// Compares the device's kernels with the reference's. Throws a kDevice Error that names the first
// to differ.
void self_test(Device& device);

}  // namespace blindfetch
