// The ring product. A warp takes one segment of two vectors and four columns, and runs down the
// rows with 64-bit sums. The warps of a block share a segment, so whichever operand they have in
// common comes from the first-level cache.
#include "base/sizes.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/operations.h"

namespace blindfetch::gpu {
namespace {

constexpr uint32_t kColumns = 4;
static_assert(SegmentMatrix::kWords == 4 * kWarp);

struct ProductJob {
  RingView ring;
  Polys to;
  Polys vectors;
  SegmentMatrix matrix;
  uint32_t blocks_a_segment;
  bool add;
};

// The 64-bit sums of four neighbouring words.
struct Sums {
  __device__ void add(uint4 a, uint4 b) {
    x += uint64_t{a.x} * b.x;
    y += uint64_t{a.y} * b.y;
    z += uint64_t{a.z} * b.z;
    w += uint64_t{a.w} * b.w;
  }

  __device__ void fold(uint32_t multiple) {
    *this = {fold_sum(x, multiple), fold_sum(y, multiple), fold_sum(z, multiple),
             fold_sum(w, multiple)};
  }

  // Returns the sums with `plus` added, mod the prime. `fold` must come first.
  __device__ uint4 reduced(uint4 plus, const Divisor& prime) const {
    return {static_cast<uint32_t>(prime.remainder(x + plus.x)),
            static_cast<uint32_t>(prime.remainder(y + plus.y)),
            static_cast<uint32_t>(prime.remainder(z + plus.z)),
            static_cast<uint32_t>(prime.remainder(w + plus.w))};
  }

  uint64_t x, y, z, w;
};

__device__ uint4 load(const uint32_t* words) {
  return __ldg(reinterpret_cast<const uint4*>(words));
}

__global__ void __launch_bounds__(kBlockThreads, 2) product_kernel(ProductJob job) {
  const uint32_t tile =
      (blockIdx.x % job.blocks_a_segment * (kBlockThreads / kWarp)) + (threadIdx.x / kWarp);
  const auto pairs = static_cast<uint32_t>(job.to.rows / 2);
  const uint32_t vector = 2 * (tile % pairs);
  const uint32_t column = tile / pairs * kColumns;
  if (column >= job.matrix.columns) return;
  const auto columns_left = static_cast<uint32_t>(job.matrix.columns) - column;
  const uint32_t start =
      (blockIdx.x / job.blocks_a_segment * SegmentMatrix::kWords) + (4 * (threadIdx.x % kWarp));
  const Prime& prime = job.ring.primes[start >> job.ring.log_degree];

  const uint32_t* entries = job.matrix.word(0, column, start);
  const uint32_t* pair = job.vectors.at(vector, 0) + start;
  Sums sums[kColumns][2] = {};
  for (auto left = static_cast<uint32_t>(job.matrix.rows); left > 0;) {
    uint32_t terms = left < prime.lazy_terms ? left : prime.lazy_terms;
#pragma unroll 1
    for (left -= terms; terms > 0; --terms) {
      const uint4 first = load(pair);
      const uint4 second = load(pair + job.vectors.row_stride);
#pragma unroll
      for (uint32_t c = 0; c < kColumns; ++c) {
        // Past the last column this repeats the first, which keeps branches out of the loop.
        const uint4 entry = load(entries + (c < columns_left ? c * job.matrix.column_words() : 0));
        sums[c][0].add(first, entry);
        sums[c][1].add(second, entry);
      }
      entries += SegmentMatrix::kWords;
      pair += job.vectors.column_stride;
    }
    const uint32_t multiple = static_cast<uint32_t>(prime.divisor.reciprocal >> 32U) * prime.value;
#pragma unroll
    for (uint32_t i = 0; i < 2 * kColumns; ++i) sums[i / 2][i % 2].fold(multiple);
  }
#pragma unroll
  for (uint32_t i = 0; i < 2 * kColumns; ++i) {
    if (i / 2 >= columns_left) continue;
    auto* to = reinterpret_cast<uint4*>(job.to.at(vector + (i % 2), column + (i / 2)) + start);
    *to = sums[i / 2][i % 2].reduced(job.add ? *to : uint4{}, prime.divisor);
  }
}

}  // namespace

void ring_product(const RingView& ring, const Polys& to, const Polys& vectors,
                  const RingMatrix& matrix, Output output, cudaStream_t stream) {
  const size_t tiles = to.rows / 2 * divide_up(matrix.columns, kColumns);
  const size_t blocks = divide_up(tiles, kBlockThreads / kWarp);
  launch(product_kernel, {blocks * (ring.poly_words() / SegmentMatrix::kWords)},
         ProductJob{
             ring, to, vectors, {matrix}, static_cast<uint32_t>(blocks), output == Output::kAdd},
         stream);
}

}  // namespace blindfetch::gpu
