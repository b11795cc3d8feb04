// The CUDA device of a build that had no CUDA toolkit.
#include "base/error.h"
#include "kernels/cuda/cuda_device.h"

namespace blindfetch {

CudaStatus cuda_status() {
  return {CudaStatus::Kind::kNotBuilt, 0,
          "this build is CPU-only; rebuild with the CUDA toolkit installed"};
}

std::unique_ptr<Device> open_gpu(int /*ordinal*/, BitProducts /*bit_products*/) {
  fail(ErrorKind::kDevice, cuda_status().cause);
}

}  // namespace blindfetch
