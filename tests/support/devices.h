// The devices that a suite runs on. A test program links either the native list or the emulated
// one, so the same suite serves both and the emulators stay out of anything that is shipped.
#pragma once

#include <string>
#include <vector>

#include "kernels/open_device.h"

namespace blindfetch::testing {

struct TestDevice {
  std::string name;
  DeviceFactory make;
  bool fast;                 // whether large cases are affordable on it
  bool runs_schemes = true;  // not where its kernels are all that sets it apart, and it is slow
};

std::vector<TestDevice> test_devices();

}  // namespace blindfetch::testing
