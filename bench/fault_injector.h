// A client that breaks its streams, for the soak.
#pragma once

#include "client/core/driver.h"

namespace blindfetch::bench {

// Returns a driver like `real`, but each of whose Fetch streams hangs up or sends something
// malformed, and so fails its look-up.
std::unique_ptr<Driver> with_faults(std::unique_ptr<Driver> real, uint64_t seed);

}  // namespace blindfetch::bench
