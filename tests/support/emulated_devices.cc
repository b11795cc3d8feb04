#include "kernels/cpu/cpu_device.h"
#include "kernels/cuda/cuda_device.h"
#include "tests/emulation/avx512/emulated_avx512.h"
#include "tests/emulation/cuda/control.h"
#include "tests/support/devices.h"

namespace blindfetch {

std::vector<testing::TestDevice> testing::test_devices() {
  std::vector<TestDevice> devices{
      {"emulated_avx512", [] { return make_cpu_device(2, cpu::emulated_avx512_kernels()); },
       Effort::kKernelsOnly}};
#ifdef BLINDFETCH_EMULATED_CUDA
  const auto in_order = [](emulation::Order order) {
    return [order] {
      emulation::set_order(order);
      return make_cuda_device();
    };
  };
  devices.push_back(
      {"emulated_cuda_forward", in_order(emulation::Order::kForward), Effort::kBrief});
  devices.push_back(
      {"emulated_cuda_reversed", in_order(emulation::Order::kReversed), Effort::kBrief});
  devices.push_back(
      {"emulated_cuda_shuffled", in_order(emulation::Order::kShuffled), Effort::kSmall});
  devices.push_back({"emulated_blackwell_path", make_cuda_as_blackwell, Effort::kKernelsOnly});
#endif
  return devices;
}

}  // namespace blindfetch
