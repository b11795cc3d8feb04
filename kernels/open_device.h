// From a user's choice of device to one that has passed its self-test.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/device.h"

namespace blindfetch {

using DeviceFactory = std::function<std::unique_ptr<Device>()>;

struct DeviceOptions {
  std::string kind = "auto";  // "auto", "cpu" or "cuda"
  std::string isa = "auto";
  size_t threads = 0;  // zero for all that the process may use
  // Among the processes that share this machine. With it, only the GPU of that number is taken.
  std::optional<size_t> local_rank;
};

struct DeviceChoice {
  DeviceFactory first;
  DeviceFactory fallback;             // empty where a failure of a device is fatal
  std::vector<DeviceFactory> others;  // further GPUs
};

// "auto" takes every GPU where there is one, with the CPU to fall back on.
DeviceChoice choose_device(const DeviceOptions& options);

}  // namespace blindfetch
