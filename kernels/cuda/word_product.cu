// The word product through cuBLASLt: a word is four signed bytes, so a batch is an int8 product
// with four rows of limbs a query.
#include <algorithm>
#include <bit>

#include "base/sizes.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/operations.h"

namespace blindfetch::gpu {
namespace {

// cuBLASLt does not promise that its int32 sums wrap round, and 2^17 terms of 2^14 would overflow.
constexpr size_t kMostTerms = (size_t{1} << 17U) - ColumnMatrix::kRowPadding;
constexpr size_t kMostPartialSums = size_t{1} << 26U;

// Writes four rows of one query's four limbs. Padding rows and queries get zeros.
struct SplitWords {
  __device__ void operator()(size_t index) const {
    const size_t query = index / quads;
    const size_t quad = index % quads;
    uint32_t planes[4] = {};
    for (uint32_t i = 0; i < 4; ++i) {
      const size_t row = (4 * quad) + i;
      const uint32_t bytes = query < batch && row < rows ? signed_bytes(words[query][row]) : 0;
      for (uint32_t p = 0; p < 4; ++p) planes[p] |= ((bytes >> (8 * p)) & 0xFFU) << (8 * i);
    }
    for (uint32_t p = 0; p < 4; ++p) limbs[(((4 * query) + p) * quads) + quad] = planes[p];
  }

  uint32_t* limbs;
  size_t quads;
  Rows<const uint32_t> words;
  size_t batch;
  size_t rows;
};

// Combines the four limb sums of one query and column, and adds the result to its sum.
template <class Sum>
struct AddLimbSums {
  __device__ void operator()(size_t index) const {
    const size_t query = index / columns;
    const size_t column = index % columns;
    int64_t total = 0;
    for (size_t p = 4; p > 0; --p) total = (total * 256) + partial[(4 * query) + p - 1][column];
    sums[query][column] += static_cast<Sum>(total);
  }

  Rows<Sum> sums;
  Rows<const int32_t> partial;
  size_t columns;
};

// Does what AddLimbSums does, where a column's limb sums are contiguous. It takes four queries,
// which fill two sectors.
template <class Sum>
struct AddTransposedSums {
  __device__ void operator()(size_t index) const {
    const size_t first = index / columns * 4;
    const size_t column = index % columns;
#pragma unroll
    for (size_t i = 0; i < 4; ++i) {
      if (first + i >= batch) break;
      const int4 limbs = __ldg(reinterpret_cast<const int4*>(partial[column]) + first + i);
      const int64_t total =
          (((((int64_t{limbs.w} * 256) + limbs.z) * 256) + limbs.y) * 256) + limbs.x;
      sums[first + i][column] += static_cast<Sum>(total);
    }
  }

  Rows<Sum> sums;
  Rows<const int32_t> partial;
  size_t columns;
  size_t batch;
};

// Rounds the rows of limbs up to 16, 32, 64, 128, 192, 256, 384, 512 or a multiple of 256, so that
// the tuner meets few shapes.
size_t limb_rows_for(size_t batch) {
  const size_t rows = 4 * batch;
  if (rows <= 128) return std::max<size_t>(16, std::bit_ceil(rows));
  if (rows <= 256) return round_up(rows, 64);
  return round_up(rows, rows <= 512 ? 128 : 256);
}

// The size of the fewest equal pieces that are each at most `most` and a multiple of `unit`.
size_t even_piece(size_t total, size_t most, size_t unit) {
  const size_t pieces = divide_up(total, std::max(unit, most / unit * unit));
  return round_up(divide_up(total, pieces), unit);
}

template <class Sum>
void run_product(Resources& resources, ProductTuner& tuner, const ByteMatrix& matrix, size_t batch,
                 Rows<const uint32_t> words, Rows<Sum> sums) {
  if (batch == 0) return;
  const ColumnMatrix bytes(matrix);
  const size_t limb_rows = limb_rows_for(batch);
  const size_t height = even_piece(bytes.height, kMostTerms, ColumnMatrix::kRowPadding);
  // cuBLASLt takes 64-bit sizes, so only the scratch limits the width. Narrower pieces would leave
  // some multiprocessors idle.
  const size_t width =
      even_piece(bytes.width, kMostPartialSums / limb_rows, ColumnMatrix::kColumnPadding);
  auto* limbs = resources.scratch<uint32_t>(0, limb_rows * height / 4);
  auto* partial = resources.scratch<int32_t>(1, limb_rows * width);
  for (size_t top = 0; top < bytes.height; top += height) {
    const size_t terms = std::min(height, bytes.height - top);
    const SplitWords split{
        limbs, terms / 4, {words.data + top, words.stride}, batch, matrix.rows - top};
    for_each_index(limb_rows / 4 * split.quads, split, resources.stream());
    for (size_t left = 0; left < bytes.width; left += width) {
      const size_t padded = std::min(width, bytes.width - left);
      const OperandOrder order = tuner.multiply({{terms, padded, bytes.stride, limb_rows},
                                                 bytes.column(left) + top,
                                                 reinterpret_cast<const int8_t*>(limbs),
                                                 partial});
      const Rows<Sum> to{sums.data + left, sums.stride};
      const size_t columns = std::min(padded, matrix.columns - left);
      if (order == OperandOrder::kMatrixFirst) {
        for_each_index(batch * columns, AddLimbSums<Sum>{to, {partial, padded}, columns},
                       resources.stream());
      } else {
        for_each_index(divide_up(batch, 4) * columns,
                       AddTransposedSums<Sum>{to, {partial, limb_rows}, columns, batch},
                       resources.stream());
      }
    }
  }
}

}  // namespace

void word_product(Resources& resources, ProductTuner& tuner, const ByteMatrix& matrix, size_t batch,
                  Rows<const uint32_t> words, Rows<uint32_t> sums) {
  run_product(resources, tuner, matrix, batch, words, sums);
}

void word_product(Resources& resources, ProductTuner& tuner, const ByteMatrix& matrix, size_t batch,
                  Rows<const uint32_t> words, Rows<int64_t> sums) {
  run_product(resources, tuner, matrix, batch, words, sums);
}

}  // namespace blindfetch::gpu
