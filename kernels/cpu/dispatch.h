// The one place that decides which instruction set runs.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernels/cpu/isa_kernels.h"

namespace blindfetch::cpu {

// The names of those that this processor can run, fastest first.
std::vector<std::string> supported_isas();

// `name` is "auto", "avx512", "avx2" or "portable". One that cannot run here is an error.
const IsaKernels& select_isa(std::string_view name);

// Returns the loops on polynomials of the fastest instruction set that this processor can run.
const PolyKernels& best_poly_kernels();

std::string processor_model();

}  // namespace blindfetch::cpu
