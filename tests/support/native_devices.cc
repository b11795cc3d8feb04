#include "kernels/cpu/cpu_device.h"
#include "kernels/cpu/dispatch.h"
#include "kernels/cuda/cuda_device.h"
#include "kernels/reference/reference_device.h"
#include "tests/support/devices.h"

namespace blindfetch::testing {

std::vector<TestDevice> test_devices() {
  std::vector<TestDevice> devices{{"reference", make_reference_device, Effort::kSmall}};
  for (const std::string& isa : cpu::supported_isas()) {
    devices.push_back({"cpu_" + isa, [isa] { return make_cpu_device(3, isa); },
                       isa == "portable" ? Effort::kSmall : Effort::kLarge});
  }
  if (gpu_count() > 0) {
    devices.push_back({"cuda", make_cuda_device, Effort::kLarge});
    devices.push_back({"blackwell_path", make_cuda_as_blackwell, Effort::kKernelsOnly});
  }
  return devices;
}

}  // namespace blindfetch::testing
