// Makes the two keys of a distributed point function.
#pragma once

#include <array>

#include "crypto/secret_random.h"

namespace blindfetch::dpf {

// Returns fresh keys for a tree of `levels`, whose selections differ in the bit of `row` alone. No
// branch or address depends on the row. kernels/point_function.h has their format.
std::array<Secret<uint32_t>, 2> make_keys(uint32_t levels, uint32_t row);

}  // namespace blindfetch::dpf
