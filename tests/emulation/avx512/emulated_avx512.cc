// The AVX-512 kernels' own source, built against the stand-in intrinsics under another name.
#define avx512_kernels emulated_avx512_kernels  // NOLINT(readability-identifier-naming)
#include "kernels/cpu/avx512.cc"                // NOLINT(bugprone-suspicious-include)
