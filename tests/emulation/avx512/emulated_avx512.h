// The AVX-512 kernels, with IFMA, for any processor.
#pragma once

#include "kernels/cpu/isa_kernels.h"

namespace blindfetch::cpu {

const IsaKernels& emulated_avx512_kernels();

}  // namespace blindfetch::cpu
