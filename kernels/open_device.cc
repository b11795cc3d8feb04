#include "kernels/open_device.h"

#include "base/error.h"
#include "base/text.h"
#include "base/thread_pool.h"
#include "kernels/cpu/cpu_device.h"
#include "kernels/cpu/dispatch.h"
#include "kernels/cuda/cuda_device.h"
#include "kernels/self_test.h"

namespace blindfetch {
namespace {

std::unique_ptr<Device> tested(std::unique_ptr<Device> device) {
  self_test(*device);
  return device;
}

}  // namespace

DeviceChoice choose_device(const DeviceOptions& options) {
  const cpu::IsaKernels* isa = &cpu::select_isa(options.isa);
  const size_t threads = options.threads == 0 ? available_threads() : options.threads;
  const DeviceFactory cpu = [=] { return tested(make_cpu_device(threads, *isa)); };
  const DeviceFactory cuda = [] { return tested(make_cuda_device()); };
  if (options.kind == "cpu") return {cpu, nullptr};
  if (options.kind == "cuda") return {cuda, nullptr};
  if (options.kind != "auto") {
    fail(ErrorKind::kInput, "unknown device ", quote(options.kind), "; choose auto, cpu or cuda");
  }
  return gpu_present() ? DeviceChoice{cuda, cpu} : DeviceChoice{cpu, nullptr};
}

}  // namespace blindfetch
