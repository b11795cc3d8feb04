// The word product through cuBLAS: a word is four signed bytes, so a batch is an int8 product with
// four rows of limbs a query.
#include <algorithm>

#include "base/sizes.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/operations.h"

namespace blindfetch::gpu {
namespace {

// cuBLAS does not promise that its int32 sums wrap round, and 2^17 terms of 2^14 would overflow.
constexpr size_t kMostTerms = (size_t{1} << 17U) - ColumnMatrix::kRowPadding;
// Its dimensions are 32-bit; an operand's whole extent is kept within that too.
constexpr size_t kMostElements = INT_MAX;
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

// The size of the fewest equal pieces that are each at most `most` and a multiple of `unit`.
size_t even_piece(size_t total, size_t most, size_t unit) {
  const size_t pieces = divide_up(total, std::max(unit, most / unit * unit));
  return round_up(divide_up(total, pieces), unit);
}

template <class Sum>
void run_product(Resources& resources, const ByteMatrix& matrix, size_t batch,
                 Rows<const uint32_t> words, Rows<Sum> sums) {
  if (batch == 0) return;
  const ColumnMatrix bytes(matrix);
  const size_t limb_rows = round_up(4 * batch, 16);
  const size_t height = even_piece(bytes.height, kMostTerms, ColumnMatrix::kRowPadding);
  const size_t width =
      even_piece(bytes.width, std::min(kMostElements / bytes.stride, kMostPartialSums / limb_rows),
                 ColumnMatrix::kColumnPadding);
  auto* limbs = resources.scratch<uint32_t>(0, limb_rows * height / 4);
  auto* partial = resources.scratch<int32_t>(1, limb_rows * width);
  const int32_t one = 1;
  const int32_t zero = 0;
  for (size_t top = 0; top < bytes.height; top += height) {
    const size_t terms = std::min(height, bytes.height - top);
    const SplitWords split{
        limbs, terms / 4, {words.data + top, words.stride}, batch, matrix.rows - top};
    for_each_index(limb_rows / 4 * split.quads, split, resources.stream());
    for (size_t left = 0; left < bytes.width; left += width) {
      const size_t padded = std::min(width, bytes.width - left);
      check(cublas().gemm(resources.blas(), CUBLAS_OP_T, CUBLAS_OP_N, static_cast<int>(padded),
                          static_cast<int>(limb_rows), static_cast<int>(terms), &one,
                          bytes.column(left) + top, CUDA_R_8I, static_cast<int>(bytes.stride),
                          limbs, CUDA_R_8I, static_cast<int>(terms), &zero, partial, CUDA_R_32I,
                          static_cast<int>(padded), CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT),
            "multiply");
      const AddLimbSums<Sum> add{{sums.data + left, sums.stride},
                                 {partial, padded},
                                 std::min(padded, matrix.columns - left)};
      for_each_index(batch * add.columns, add, resources.stream());
    }
  }
}

}  // namespace

void word_product(Resources& resources, const ByteMatrix& matrix, size_t batch,
                  Rows<const uint32_t> words, Rows<uint32_t> sums) {
  run_product(resources, matrix, batch, words, sums);
}

void word_product(Resources& resources, const ByteMatrix& matrix, size_t batch,
                  Rows<const uint32_t> words, Rows<int64_t> sums) {
  run_product(resources, matrix, batch, words, sums);
}

}  // namespace blindfetch::gpu
