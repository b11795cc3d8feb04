// The CUDA device. This header needs no CUDA toolkit.
#pragma once

#include <memory>
#include <string>

#include "kernels/device.h"

namespace blindfetch {

// What CUDA says of this machine.
struct CudaStatus {
  enum class Kind : uint8_t {
    kWorking,
    kNotBuilt,
    kNoDriver,
    kNoDevice,
    kOldDriver,
    kFailed,  // a driver is there, and does not start
  };

  Kind kind;
  int gpus = 0;
  std::string cause;  // if `gpus` is zero, the reason, for the user
};

// Asks CUDA how many GPUs it can use. A failure is reported in the result, and not thrown.
CudaStatus cuda_status();

// Returns the number of GPUs, which is zero unless this build has CUDA and the machine has a
// driver.
inline int gpu_count() { return cuda_status().gpus; }

// Whether a GPU uses its 1-bit tensor instructions. With kNever, an older GPU can check and time
// the kernels that Blackwell runs.
enum class BitProducts : uint8_t { kWhereFast, kNever };

// Opens the GPU with this CUDA device number, without running its self-test. Throws a kDevice Error
// with the reason if it cannot be used.
std::unique_ptr<Device> open_gpu(int ordinal, BitProducts bit_products = BitProducts::kWhereFast);

}  // namespace blindfetch
