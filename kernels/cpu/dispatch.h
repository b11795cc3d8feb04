// The one place that decides which instruction set runs.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernels/cpu/isa_kernels.h"

namespace blindfetch::cpu {

// Returns the names of the instruction sets that this processor can run, fastest first.
std::vector<std::string> supported_isas();

// Returns the loops of "avx512", "avx2" or "portable", or of the fastest for "auto". Throws a
// kInput Error if the name is unknown or this processor cannot run that instruction set.
const IsaKernels& select_isa(std::string_view name);

// Returns the loops on polynomials of the fastest instruction set that this processor can run.
const PolyKernels& best_poly_kernels();

// Returns the processor's model name from /proc/cpuinfo, or "unknown processor".
std::string processor_model();

}  // namespace blindfetch::cpu
