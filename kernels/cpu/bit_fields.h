// Packing and unpacking one row of bit fields, in time that does not depend on their values.
#pragma once

#include "kernels/cpu/isa_kernels.h"
#include "kernels/views.h"

namespace blindfetch::cpu {

// These do what Device::pack and Device::unpack do, for one row. They ignore `fields.rows`.
void pack_row(const BitFields& fields, uint8_t* to, const uint32_t* from);
void unpack_row(const PolyKernels& isa, const BitFields& fields, uint32_t* to, const uint8_t* from);

}  // namespace blindfetch::cpu
