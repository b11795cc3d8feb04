// A device that computes nothing and takes as long as an H100 would. With it, a machine that has no
// GPU can measure everything else that a server does.
#pragma once

#include "kernels/device.h"

namespace blindfetch::bench {

// The device's DeviceInfo::kind, and the value of --device that asks for it.
inline constexpr const char* kSimulatedKind = "simulated";

// Returns the device. Its memory is only addresses, so that any use of it by the host is a fault.
// `download` gives zeros, `download_rows` leaves the host's memory as it was, and `write_planes`
// says that everything fits. No reply that it helps to make can be decoded.
std::unique_ptr<Device> make_simulated_device();

}  // namespace blindfetch::bench
