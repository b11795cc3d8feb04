#include "bench/multiply_peak.h"

#include "base/sizes.h"
#include "base/stopwatch.h"

namespace blindfetch::bench {
namespace {

#ifdef __x86_64__
constexpr size_t kSteps = size_t{1} << 19U;
constexpr size_t kChains = 12;  // more than any core's multipliers times their latency

// These are assembly, since a compiler would drop products that nothing uses.
[[gnu::target("avx512f")]] void vnni_loop() {
  using Vector = int32_t __attribute__((vector_size(64)));
  const Vector factor = Vector{} + 0x12345678;
  Vector sums[kChains] = {};
  for (size_t step = 0; step < kSteps; ++step) {
#pragma GCC unroll 12
    for (Vector& sum : sums)  // NOLINT(misc-const-correctness): it misses the assembly's output
      asm volatile("vpdpbusd %1, %1, %0" : "+v"(sum) : "v"(factor));
  }
}

[[gnu::target("avx2")]] void avx2_loop() {
  using Vector = int32_t __attribute__((vector_size(32)));
  const Vector factor = Vector{} + 0x12345678;
  Vector products[kChains];
  for (size_t step = 0; step < kSteps; ++step) {
#pragma GCC unroll 12
    for (Vector& one : products)  // NOLINT(misc-const-correctness)
      asm volatile("vpmaddwd %1, %1, %0" : "=x"(one) : "x"(factor));
  }
}
#endif

}  // namespace

MultiplyPeak::MultiplyPeak(Device& device, size_t threads) : device_(device), threads_(threads) {
  const DeviceInfo info = device.info();
#ifdef __x86_64__
  if (info.isa == "avx512" || info.isa == "avx2") {
    loop_ = info.isa == "avx2" ? avx2_loop : vnni_loop;
    products_ = static_cast<double>(threads * kSteps * kChains * (info.isa == "avx2" ? 32 : 64));
    return;
  }
#endif
  const size_t side = info.own_memory > 0 ? 16 * kKiB : 512;
  const size_t batch = side / 16;
  trial_ = cases::word_product(side, side, batch).set_up(device);
  products_ = static_cast<double>(4 * side * side * batch);
  run();
}

void MultiplyPeak::run() {
  if (loop_ != nullptr) {
    threads_.run(threads_.size(), [&](size_t /*index*/, size_t /*worker*/) { loop_(); });
    return;
  }
  trial_.run();
  device_.wait();
}

double MultiplyPeak::byte_products_per_second(double seconds) {
  const Stopwatch watch;
  double products = 0;
  do {
    run();
    products += products_;
  } while (watch.seconds() < seconds);
  return products / watch.seconds();
}

}  // namespace blindfetch::bench
