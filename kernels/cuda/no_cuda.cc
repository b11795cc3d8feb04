// The CUDA device of a build that had no CUDA toolkit.
#include "base/error.h"
#include "kernels/cuda/cuda_device.h"

namespace blindfetch {

bool gpu_present() { return false; }

std::unique_ptr<Device> make_cuda_device() {
  fail(ErrorKind::kDevice, "this build is CPU-only; rebuild with the CUDA toolkit installed");
}

}  // namespace blindfetch
