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
  if (options.kind != "auto" && options.kind != "cpu" && options.kind != "cuda") {
    fail(ErrorKind::kInput, "unknown device ", quote(options.kind), "; choose auto, cpu or cuda");
  }
  const auto first = static_cast<int>(options.local_rank.value_or(0));
  if (options.kind == "cpu" || (options.kind == "auto" && gpu_count() <= first)) {
    return {cpu, nullptr};
  }
  const auto gpu = [](int ordinal) { return [=] { return tested(open_gpu(ordinal)); }; };
  DeviceChoice choice{gpu(first), options.kind == "auto" ? cpu : nullptr};
  for (int ordinal = 1; !options.local_rank && ordinal < gpu_count(); ++ordinal) {
    choice.others.emplace_back(gpu(ordinal));
  }
  return choice;
}

}  // namespace blindfetch
