// What the kernels of the field product share: their operands, and how the work is cut into tasks.
#pragma once

#include <algorithm>

#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/operations.h"
#include "kernels/gf256.h"

namespace blindfetch::gpu {

// The operands of Device::field_product, once its terms have been added up.
struct FieldOperands {
  // Adds a word to four of a query's sums, in every destination. Padding is passed over.
  __device__ void add_word(size_t query, size_t column, uint32_t word) const {
    if (query >= batch || column >= columns) return;
#pragma unroll 1
    for (uint32_t i = 0; i < sum_count; ++i)
      atomicXor(reinterpret_cast<uint32_t*>(sums[i][query] + column), word);
  }

  // Returns the factors of four rows as a word, with zeros for padding.
  __device__ uint32_t four_factors(size_t query, size_t first_row) const {
    uint32_t word = 0;
    for (uint32_t i = 0; i < 4; ++i) {
      if (query < batch && first_row + i < rows)
        word |= uint32_t{factors[query][first_row + i]} << (8 * i);
    }
    return word;
  }

  // Returns the address of sixteen rows of a column. Past the matrix's edge it returns some others,
  // whose factors are zeros or whose sums are dropped.
  __device__ const uint4* sixteen_rows(size_t column, size_t row) const {
    return reinterpret_cast<const uint4*>(data + ((column < columns ? column : 0) * stride) +
                                          (row < rows ? row : 0));
  }

  const int8_t* data;  // column-major
  size_t stride;
  size_t rows;
  size_t columns;
  size_t batch;
  Rows<const uint8_t> factors;
  Rows<uint8_t> sums[kMaxFieldTerms];
  uint32_t sum_count;
};

// Bit j of factor * byte is the parity of the byte under a mask. Gives the eight masks of each of a
// word's four factors.
__device__ inline void make_masks(uint32_t (&masks)[8], uint32_t factors) {
  for (uint32_t& mask : masks) mask = 0;
  for (uint32_t bit = 0; bit < 8; ++bit, factors = gf256::times_x(factors)) {
    for (uint32_t j = 0; j < 8; ++j) masks[j] |= ((factors >> j) & 0x01010101U) << bit;
  }
}

// A task is a slice of the rows of a strip of columns, for a group of queries.
struct FieldTask {
  size_t query;
  size_t column;
  uint32_t top;
  uint32_t end;
};

// The tasks of one product.
struct FieldGrid {
  // A slice is a multiple of this many rows, unless it ends the matrix.
  static constexpr size_t kSliceUnit = 256;

  // Makes tasks that each have all the rows.
  FieldGrid(const FieldOperands& operands, uint32_t group_queries, uint32_t strip_columns)
      : group_queries(group_queries),
        strip_columns(strip_columns),
        groups(static_cast<uint32_t>(divide_up(operands.batch, group_queries))),
        strips(static_cast<uint32_t>(divide_up(operands.columns, strip_columns))),
        rows(static_cast<uint32_t>(operands.rows)),
        slice_rows(rows) {}

  // Cuts the rows into at most this many slices.
  FieldGrid& slice(size_t count) {
    slice_rows = static_cast<uint32_t>(round_up(divide_up(rows, count), kSliceUnit));
    return *this;
  }

  // Cuts the rows for a kernel that is bound by arithmetic, and runs `at_once` tasks at a time.
  // More slices fill the last round better, but each has to start up and to add its sums.
  FieldGrid& slice_for_rounds(size_t at_once) {
    constexpr size_t kOverheadRows = 512;
    const auto time = [&](size_t count) {
      const FieldGrid cut = FieldGrid(*this).slice(count);
      return divide_up(cut.tasks(), at_once) * (cut.slice_rows + kOverheadRows);
    };
    size_t best = 1;
    for (size_t count = 2; count <= std::min(at_once, rows / kSliceUnit); ++count) {
      if (time(count) < time(best)) best = count;
    }
    return slice(best);
  }

  BLINDFETCH_ANYWHERE size_t tasks() const {
    return size_t{groups} * strips * ((rows + slice_rows - 1) / slice_rows);
  }

  // Groups vary fastest, so that they find each other's columns in the cache.
  __device__ FieldTask task(uint32_t index) const {
    const uint32_t top = index / groups / strips * slice_rows;
    return {size_t{index % groups} * group_queries, size_t{index / groups % strips} * strip_columns,
            top, top + slice_rows < rows ? top + slice_rows : rows};
  }

  uint32_t group_queries;
  uint32_t strip_columns;
  uint32_t groups;
  uint32_t strips;
  uint32_t rows;
  uint32_t slice_rows;
};

// The kernel for a few queries, in field_scan.cu.
void field_scan(Resources& resources, const FieldOperands& operands);

// The kernels for many, on the 1-bit tensor instructions and on ordinary ones.
void field_tensor_product(Resources& resources, const FieldOperands& operands);
void field_karatsuba_product(Resources& resources, const FieldOperands& operands);

}  // namespace blindfetch::gpu
