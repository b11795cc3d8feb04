// The CUDA device of a build that had no CUDA toolkit.
#include "base/error.h"
#include "kernels/cuda/cuda_device.h"

namespace blindfetch {

int gpu_count() { return 0; }

std::unique_ptr<Device> open_gpu(int /*ordinal*/) {
  fail(ErrorKind::kDevice, "this build is CPU-only; rebuild with the CUDA toolkit installed");
}

}  // namespace blindfetch
