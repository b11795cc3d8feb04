// `blindfetch-bench kernels` for a machine that has none of the project's other dependencies.
// Usage: kernel-timings [DEVICE [SIZE]]
// The device may also be `blackwell_path`: the first GPU, without its 1-bit instructions.
#include <iostream>

#include "base/error.h"
#include "base/sizes.h"
#include "bench/kernel_timings.h"
#include "kernels/cuda/cuda_device.h"
#include "kernels/open_device.h"

int main(int argc, char** argv) {
  using namespace blindfetch;
  return run_main("kernel-timings", [&] {
    const std::string kind = argc > 1 ? argv[1] : "auto";
    const auto device =
        kind == "blackwell_path" ? open_gpu(0, BitProducts::kNever) : choose_device({kind}).first();
    bench::time_kernels(*device, parse_size(argc > 2 ? argv[2] : "1GiB", "SIZE"), false, std::cout);
    return 0;
  });
}
