// Byte matrices in panel order (see isa_kernels.h): filling them, adding them, and their column
// product.
#pragma once

#include "kernels/cpu/workers.h"
#include "kernels/device.h"

namespace blindfetch::cpu {

// Each function here does what Device's function of that name does, and is done when it returns.
size_t matrix_bytes(size_t rows, size_t columns);
void write_rows(Workers& workers, ByteMatrix& matrix, size_t first_row, ByteView rows);
void add_blocks(Workers& workers, const ByteMatrix& to, std::span<const ByteMatrix> terms);
void column_product(Workers& workers, const RingView& ring, const Polys& to,
                    const ByteMatrix& matrix, size_t first_column, const Polys& factors,
                    Output output);

}  // namespace blindfetch::cpu
