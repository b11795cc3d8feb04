#include "kernels/open_device.h"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <fstream>

#include "base/error.h"
#include "base/text.h"
#include "base/thread_pool.h"
#include "kernels/cpu/cpu_device.h"
#include "kernels/cpu/dispatch.h"
#include "kernels/self_test.h"

namespace blindfetch {
namespace {

namespace fs = std::filesystem;

std::unique_ptr<Device> tested(std::unique_ptr<Device> device) {
  self_test(*device);
  return device;
}

bool is_present(const fs::path& path) { return access(path.c_str(), F_OK) == 0; }

// The bus lists a card whether or not it has a driver.
bool has_nvidia_card(const fs::path& root) {
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(root / "sys/bus/pci/devices", ignored)) {
    std::string vendor;
    std::string device_class;
    std::ifstream(entry.path() / "vendor") >> vendor;
    std::ifstream(entry.path() / "class") >> device_class;
    // Class 3 is that of display and 3D controllers. NVIDIA also makes bridges and sound devices.
    if (vendor == "0x10de" && device_class.starts_with("0x03")) return true;
  }
  return false;
}

// Empty where this process may open both of the nodes that CUDA needs for any GPU.
std::string device_node_fault(const fs::path& root) {
  for (const char* node : {"dev/nvidiactl", "dev/nvidia-uvm"}) {
    if (access((root / node).c_str(), R_OK | W_OK) == 0) continue;
    if (const int code = errno; code != ENOENT) {
      return concat("CUDA cannot open /", node, ": ", system_message(code));
    }
    return concat("CUDA's device node /", node,
                  " is missing; run blindfetch-gpu-nodes as root, or give the container a GPU");
  }
  return "";
}

}  // namespace

std::string why_gpu_is_unusable(const CudaStatus& cuda, const fs::path& root) {
  using enum CudaStatus::Kind;
  if (cuda.kind == kWorking) return "";
  if (cuda.kind == kOldDriver) return cuda.cause;
  const bool has_module =
      is_present(root / "proc/driver/nvidia/version") || is_present(root / "dev/nvidiactl");
  if (!has_module && !has_nvidia_card(root)) return cuda.kind == kFailed ? cuda.cause : "";
  if (cuda.kind == kNotBuilt) return cuda.cause;
  if (!has_module) return "NVIDIA's kernel module, which CUDA needs, is not loaded";
  if (std::string fault = device_node_fault(root); !fault.empty()) return fault;
  const char* visible = secure_getenv("CUDA_VISIBLE_DEVICES");
  if (cuda.kind == kNoDevice && visible != nullptr) {
    return concat(cuda.cause, ", with CUDA_VISIBLE_DEVICES set to ", quote(visible));
  }
  return cuda.cause;
}

DeviceChoice choose_device(const DeviceOptions& options, const fs::path& root) {
  const cpu::IsaKernels* isa = &cpu::select_isa(options.isa);
  const size_t threads = options.threads == 0 ? available_threads() : options.threads;
  const DeviceFactory cpu = [=] {
    self_test_slicing(*isa);
    return tested(make_cpu_device(threads, *isa));
  };
  if (options.kind != "auto" && options.kind != "cpu" && options.kind != "cuda") {
    fail(ErrorKind::kInput, "unknown device ", quote(options.kind), "; choose auto, cpu or cuda");
  }
  if (options.kind == "cpu") return {cpu, nullptr};

  const CudaStatus cuda = cuda_status();
  const auto first = static_cast<int>(options.local_rank.value_or(0));
  std::string cause = why_gpu_is_unusable(cuda, root);
  if (cuda.gpus > 0 && cuda.gpus <= first) {
    cause = concat("rank ", first, " of this machine takes GPU ", first,
                   ", and CUDA shows it only ", cuda.gpus);
  }
  if (options.kind == "auto" && cuda.gpus <= first) {
    return {cpu, nullptr, {}, cause.empty() ? "" : "using the CPU and not the GPU: " + cause};
  }
  const auto gpu = [&cause](int ordinal) {
    return [ordinal, cause] {
      if (!cause.empty()) fail(ErrorKind::kDevice, cause);
      return tested(open_gpu(ordinal));
    };
  };
  DeviceChoice choice{gpu(first), options.kind == "auto" ? cpu : nullptr};
  for (int ordinal = 1; !options.local_rank && ordinal < cuda.gpus; ++ordinal) {
    choice.others.emplace_back(gpu(ordinal));
  }
  return choice;
}

}  // namespace blindfetch
