// The devices that a suite runs on. A test program links either the native list or the emulated
// one, so the same suite serves both and the emulators stay out of anything that is shipped.
#pragma once

#include <string>
#include <vector>

#include "kernels/cuda/cuda_device.h"
#include "kernels/open_device.h"

namespace blindfetch::testing {

// How much a case costs, and how much of that a device can afford.
enum class Effort : uint8_t { kKernelsOnly, kBrief, kSmall, kLarge };

struct TestDevice {
  std::string name;
  DeviceFactory make;
  Effort affords;
};

std::vector<TestDevice> test_devices();

inline std::unique_ptr<Device> make_cuda_device() { return open_gpu(0); }
inline std::unique_ptr<Device> make_cuda_as_blackwell() { return open_gpu(0, BitProducts::kNever); }

}  // namespace blindfetch::testing
