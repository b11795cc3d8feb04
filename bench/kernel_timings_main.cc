// `blindfetch-bench kernels` for a machine that has none of the project's other dependencies.
// Usage: kernel-timings [DEVICE [SIZE]]
#include <iostream>

#include "base/error.h"
#include "base/sizes.h"
#include "bench/kernel_timings.h"
#include "kernels/open_device.h"

int main(int argc, char** argv) {
  using namespace blindfetch;
  return run_main("kernel-timings", [&] {
    const auto device = choose_device({argc > 1 ? argv[1] : "auto"}).first();
    bench::time_kernels(*device, parse_size(argc > 2 ? argv[2] : "1GiB", "SIZE"), false, std::cout);
    return 0;
  });
}
