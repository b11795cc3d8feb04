// The field product on a CPU: how it is cut into tasks, and which method they use.
#pragma once

#include "kernels/cpu/workers.h"
#include "kernels/device.h"

namespace blindfetch::cpu {

// Does what Device::field_product does, and is done when it returns.
void field_product(Workers& workers, std::span<const ByteMatrix> terms, size_t batch,
                   Rows<const uint8_t> factors, std::span<const Rows<uint8_t>> sums);

}  // namespace blindfetch::cpu
