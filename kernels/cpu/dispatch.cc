#include "kernels/cpu/dispatch.h"

#include <fstream>

#include "base/error.h"
#include "base/text.h"

namespace blindfetch::cpu {
namespace {

#ifdef __x86_64__
bool has_avx512() {
  return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
         __builtin_cpu_supports("avx512vnni");
}

IsaKernels with_aes(IsaKernels kernels) {
  if (__builtin_cpu_supports("aes")) kernels.expand_leaves = aes_ni_expand_leaves;
  return kernels;
}

IsaKernels without_gfni(IsaKernels kernels) {
  kernels.pair_factors = avx2_pair_factors;
  kernels.paired_field_product = avx2_paired_field_product;
  kernels.sliced = avx2_sliced_kernels();
  return kernels;
}

IsaKernels with_hints(IsaKernels kernels) {
  // Zen 4's own prefetcher keeps up with a scan, and hints slow it by a quarter.
  kernels.prefetches_scan = !__builtin_cpu_is("amdfam19h");
  // This was measured on Zen 5, and the other choice was tuned on Ice Lake.
  kernels.prefetches_ring_to_first_level = __builtin_cpu_is("amd");
  return kernels;
}
#endif

std::vector<const IsaKernels*> supported() {
  std::vector<const IsaKernels*> sets;
#ifdef __x86_64__
  if (has_avx512()) {
    static const IsaKernels kAvx512 = [] {
      IsaKernels kernels = with_hints(with_aes(avx512_kernels()));
      if (__builtin_cpu_supports("avx512ifma")) kernels.ring_product = ifma_ring_product;
      if (__builtin_cpu_supports("gfni")) {
        kernels.field_product = gfni_field_product;
        kernels.sliced = gfni_sliced_kernels();
        kernels.xor_strip = gfni_xor_strip;
      } else {
        kernels = without_gfni(kernels);
      }
      return kernels;
    }();
    sets.push_back(&kAvx512);
  }
  if (__builtin_cpu_supports("avx2")) {
    static const IsaKernels kAvx2 = with_hints(without_gfni(with_aes(avx2_kernels())));
    sets.push_back(&kAvx2);
  }
#endif
  sets.push_back(&portable_kernels());
  return sets;
}

}  // namespace

std::vector<std::string> supported_isas() {
  std::vector<std::string> names;
  for (const IsaKernels* kernels : supported()) names.emplace_back(kernels->poly.name);
  return names;
}

const IsaKernels& select_isa(std::string_view name) {
  for (const IsaKernels* kernels : supported()) {
    if (name == "auto" || name == kernels->poly.name) return *kernels;
  }
  fail(ErrorKind::kInput, "this processor cannot run the instruction set ", quote(name),
       "; choose from auto, ", join(supported_isas()));
}

const PolyKernels& best_poly_kernels() {
#ifdef __x86_64__
  if (has_avx512()) return avx512_poly_kernels();
  if (__builtin_cpu_supports("avx2")) return avx2_poly_kernels();
#endif
  return portable_poly_kernels();
}

std::string processor_model() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) {
      return std::string(trim_ascii(std::string_view(line).substr(line.find(':') + 1)));
    }
  }
  return "unknown processor";
}

}  // namespace blindfetch::cpu
