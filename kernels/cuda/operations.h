// The GPU's side of each Device call; device.h has their meanings. Each function queues its work on
// a stream, and only those that return a value wait for it. All throw a kDevice Error if CUDA
// fails.
#pragma once

#include "base/sizes.h"
#include "kernels/cuda/product_tuner.h"
#include "kernels/cuda/resources.h"
#include "kernels/device.h"

namespace blindfetch::gpu {

// A view of a ByteMatrix on the GPU. It is column-major and padded, because cuBLASLt reaches the
// int8 tensor cores only when both operands are contiguous along the summed dimension.
struct ColumnMatrix {
  static constexpr size_t kRowPadding = 128;  // columns start on a cache line
  static constexpr size_t kColumnPadding = 16;

  // Returns the height with its padding. Short matrices get less, or a few wide rows would take
  // many times their size.
  static size_t padded(size_t rows) {
    return round_up(rows, rows < kRowPadding ? 16 : kRowPadding);
  }

  // Views a whole matrix, or a block of one.
  explicit ColumnMatrix(const ByteMatrix& matrix)
      : stride(padded(matrix.whole_rows)),
        height(padded(matrix.rows)),
        width(round_up(matrix.columns, kColumnPadding)),
        data(matrix.memory.data<int8_t>() + (matrix.left * stride) + matrix.top) {}

  // Returns the address of a column's first byte.
  BLINDFETCH_ANYWHERE int8_t* column(size_t index) const { return data + (index * stride); }

  size_t stride;
  size_t height;
  size_t width;
  int8_t* data;
};

// A ring matrix is cut into segments: the same 128 words of every polynomial, which one warp loads
// at once. A segment is column-major, so a warp that runs down a column reads straight on.
struct SegmentMatrix : RingMatrix {
  static constexpr uint32_t kWords = 128;

  // Returns the words in one column of a segment.
  BLINDFETCH_ANYWHERE size_t column_words() const { return rows * kWords; }

  // Returns the address of word `index` of the polynomial at this row and column.
  BLINDFETCH_ANYWHERE uint32_t* word(size_t row, size_t column, size_t index) const {
    return data + (((index / kWords * columns) + column) * column_words()) + (row * kWords) +
           (index % kWords);
  }
};

// word_product.cu
void word_product(Resources& resources, ProductTuner& tuner, const ByteMatrix& matrix, size_t batch,
                  Rows<const uint32_t> words, Rows<uint32_t> sums);
void word_product(Resources& resources, ProductTuner& tuner, const ByteMatrix& matrix, size_t batch,
                  Rows<const uint32_t> words, Rows<int64_t> sums);

// field_product.cu
void add_blocks(const ByteMatrix& to, std::span<const ByteMatrix> terms, cudaStream_t stream);
void field_product(Resources& resources, std::span<const ByteMatrix> terms, size_t batch,
                   Rows<const uint8_t> factors, std::span<const Rows<uint8_t>> sums);

// xor_product.cu
void xor_product(const XorProduct& product, cudaStream_t stream);
void expand_keys(const KeyStreams& streams, cudaStream_t stream);
void expand_points(const PointKeys& points, cudaStream_t stream);

// ring_product.cu
void ring_product(const RingView& ring, const Polys& to, const Polys& vectors,
                  const RingMatrix& matrix, Output output, cudaStream_t stream);

// transforms.cu
void lift(const RingView& ring, const Polys& to, const Polys& from, uint32_t modulus,
          cudaStream_t stream);
void write_plaintexts(const RingView& ring, const RingMatrix& matrix, size_t first_row,
                      size_t first_column, const Plaintexts& plaintexts, cudaStream_t stream);
void ntt(const RingView& ring, const Polys& polys, cudaStream_t stream);
void inverse_ntt(const RingView& ring, const Polys& polys, cudaStream_t stream);
void multiply(const RingView& ring, const Polys& to, const Polys& from, const Polys& factors,
              Output output, cudaStream_t stream);
void column_product(const RingView& ring, const Polys& to, const ByteMatrix& matrix,
                    size_t first_column, const Polys& factors, Output output, cudaStream_t stream);

// cmux.cu
void cmux(const RingView& ring, const CmuxGates& gates, cudaStream_t stream);

// movement.cu
uint32_t read(Resources& resources, const uint32_t* words, size_t count);
void write_rows(ByteMatrix& matrix, size_t first_row, size_t count, const uint8_t* rows,
                cudaStream_t stream);
bool write_planes(Resources& resources, const RingView& ring, ByteMatrix& matrix,
                  size_t first_column, const Polys& polys);
void automorphism(const RingView& ring, const Polys& to, const Polys& from,
                  const uint32_t* exponents, cudaStream_t stream);
void transpose(const RingView& ring, const Polys& squares, cudaStream_t stream);

// elementwise.cu
void add_rows(const RowSum& sum, cudaStream_t stream);
void pack(const BitFields& fields, Rows<uint8_t> to, Rows<const uint32_t> from,
          cudaStream_t stream);
void unpack(const BitFields& fields, Rows<uint32_t> to, Rows<const uint8_t> from,
            cudaStream_t stream);
void uniform(const RingView& ring, const Polys& to, const Polys& seeds, cudaStream_t stream);
void make_factors(const RingView& ring, const Polys& polys, cudaStream_t stream);
void switch_modulus(const RingView& ring, const Polys& to, const Polys& from, uint32_t bits,
                    cudaStream_t stream);
void round_to_digit(const RingView& ring, const Polys& polys, uint64_t gadget, cudaStream_t stream);

}  // namespace blindfetch::gpu
