// The AVX-512 kernels' own source, built against the stand-in intrinsics under other names.
// NOLINTBEGIN(readability-identifier-naming,bugprone-suspicious-include)
#define flatten unused  // flattened and sanitized, the kernels take a minute to compile
#define avx512_poly_kernels emulated_vnni_poly_kernels
#define avx512_kernels emulated_vnni_kernels
#define ifma_ring_product emulated_ifma_ring_product
#define gfni_field_product emulated_gfni_field_product
#define gfni_sliced_kernels emulated_gfni_sliced_kernels
#define gfni_xor_strip emulated_gfni_xor_strip
#include "kernels/cpu/avx512.cc"
#include "kernels/cpu/avx512_gfni.cc"
#include "kernels/cpu/avx512_gfni_sliced.cc"
#include "kernels/cpu/avx512_gfni_xor.cc"
#include "kernels/cpu/avx512_ifma.cc"
// NOLINTEND(readability-identifier-naming,bugprone-suspicious-include)

#include "kernels/cpu/dispatch.h"
#include "tests/emulation/avx512/emulated_avx512.h"

const blindfetch::cpu::IsaKernels& blindfetch::cpu::emulated_avx512_kernels() {
  static const IsaKernels kKernels = [] {
    IsaKernels kernels = emulated_vnni_kernels();
    kernels.ring_product = emulated_ifma_ring_product;
    kernels.field_product = emulated_gfni_field_product;
    kernels.sliced = emulated_gfni_sliced_kernels();
    kernels.xor_strip = emulated_gfni_xor_strip;
    // With the processor's own tables, the tests then run both loops.
    kernels.prefetches_ring_to_first_level = !select_isa("auto").prefetches_ring_to_first_level;
    return kernels;
  }();
  return kKernels;
}
