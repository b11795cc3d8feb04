// From a user's choice of device to one that has passed its self-test.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/cuda/cuda_device.h"
#include "kernels/device.h"

namespace blindfetch {

// Opens a device and runs its self-test. It throws a kDevice Error if either fails.
using DeviceFactory = std::function<std::unique_ptr<Device>()>;

// What the user asked to compute on.
struct DeviceOptions {
  std::string kind = "auto";  // "auto", "cpu" or "cuda"
  std::string isa = "auto";   // the CPU's instruction set; see cpu::select_isa
  size_t threads = 0;         // zero for all that the process may use
  // This process's number among those that share the machine. If it is set, only the GPU of that
  // number is taken.
  std::optional<size_t> local_rank;
};

// The devices to open. None is opened until its factory is called.
struct DeviceChoice {
  DeviceFactory first;
  DeviceFactory fallback;             // empty where a failure of a device is fatal
  std::vector<DeviceFactory> others;  // further GPUs
  // A message for the user if "auto" takes the CPU although the machine has a GPU, or else empty.
  std::string warning;
};

// Returns the devices that the options ask for. "auto" takes every GPU if there is one, with the
// CPU to fall back on. `root` is the folder that has /dev, /proc and /sys. Throws a kInput Error
// for an unknown kind, or an instruction set that this processor cannot run.
DeviceChoice choose_device(const DeviceOptions& options, const std::filesystem::path& root = "/");

// Returns why CUDA offers no GPU on a machine that has one of NVIDIA's, or its driver. Returns an
// empty string if CUDA offers one, or if the machine simply has none.
std::string why_gpu_is_unusable(const CudaStatus& cuda, const std::filesystem::path& root);

}  // namespace blindfetch
