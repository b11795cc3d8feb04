// The test that a device passes before it may answer a query.
#pragma once

#include "kernels/device.h"

namespace blindfetch {

// Runs every kernel against the reference. Fails with kDevice, naming the first that differs.
void self_test(Device& device);

}  // namespace blindfetch
