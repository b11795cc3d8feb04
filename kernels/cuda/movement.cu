// Kernels that move words and bytes: the plain read, filling a matrix, and permutations.
#include <algorithm>

#include "base/sizes.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/operations.h"
#include "kernels/cuda/residue.cuh"
#include "kernels/elementwise.h"

namespace blindfetch::gpu {
namespace {

// Transposes go through tiles of 32 x 32 words. A spare word a row keeps a column off one bank.
constexpr uint32_t kTile = 32;
constexpr uint32_t kTileWords = kTile * (kTile + 1);
constexpr uint32_t kTileRowsAtOnce = kBlockThreads / kTile;

__device__ uint32_t& tile_word(uint32_t tile, uint32_t row, uint32_t column) {
  return blindfetch_shared_words[(tile * kTileWords) + (row * (kTile + 1)) + column];
}

// Calls visit(row, column) for this thread's share of a tile. A warp covers one row.
template <class Visit>
__device__ void for_tile(Visit visit) {
#pragma unroll
  for (uint32_t i = 0; i < kTile; i += kTileRowsAtOnce) {
    visit(i + (threadIdx.x / kTile), threadIdx.x % kTile);
  }
}

struct ReadJob {
  const uint4* vectors;
  size_t count;
  uint32_t* result;
};

__global__ void __launch_bounds__(kBlockThreads) read_kernel(ReadJob job) {
  uint32_t total = 0;
  const size_t step = size_t{gridDim.x} * kBlockThreads;
#pragma unroll 4
  for (size_t i = (size_t{blockIdx.x} * kBlockThreads) + threadIdx.x; i < job.count; i += step) {
    const uint4 v = __ldg(job.vectors + i);
    total ^= v.x ^ v.y ^ v.z ^ v.w;
  }
  for (int lanes = 16; lanes > 0; lanes /= 2) total ^= __shfl_xor_sync(~0U, total, lanes);
  if (threadIdx.x % 32 == 0) atomicXor(job.result, total);
}

struct RowsJob {
  ColumnMatrix matrix;
  size_t first_row;
  const uint8_t* from;
  size_t rows;
  size_t columns;
  uint32_t tiles_across;
};

// A tile's word is four rows of one column.
__global__ void __launch_bounds__(kBlockThreads) write_rows_kernel(RowsJob job) {
  const size_t top = size_t{blockIdx.x / job.tiles_across} * 4 * kTile;
  const size_t left = size_t{blockIdx.x % job.tiles_across} * kTile;
  for_tile([&](uint32_t quad, uint32_t column) {
    uint32_t word = 0;
    for (uint32_t i = 0; i < 4; ++i) {
      const size_t row = top + (size_t{4} * quad) + i;
      if (row < job.rows && left + column < job.columns) {
        word |= uint32_t{job.from[(row * job.columns) + left + column]} << (8 * i);
      }
    }
    tile_word(0, quad, column) = word;
  });
  __syncthreads();
  for_tile([&](uint32_t column, uint32_t quad) {
    const size_t row = top + (size_t{4} * quad);
    if (row < job.rows && left + column < job.columns) {
      *reinterpret_cast<uint32_t*>(job.matrix.column(left + column) + job.first_row + row) =
          tile_word(0, quad, column);
    }
  });
}

// Splits one coefficient of sixteen polynomials into signed bytes, and writes 16 bytes of one
// column in each plane.
struct WritePlanes {
  __device__ void operator()(size_t index) const {
    const size_t k = index % degree;
    const size_t row = index / degree % (polys.columns / 16) * 16;
    const size_t group = index / degree / (polys.columns / 16);
    const auto quad = [&](size_t i) {
      return elementwise::PlaneQuad(pair, degree, polys.at(group, row + (4 * i)) + k,
                                    polys.column_stride);
    };
    const elementwise::PlaneQuad a = quad(0);
    const elementwise::PlaneQuad b = quad(1);
    const elementwise::PlaneQuad c = quad(2);
    const elementwise::PlaneQuad d = quad(3);
    int8_t* to = matrix.column(first_column + (group * degree) + k) + row;
#pragma unroll
    for (size_t p = 0; p < 4; ++p) {
      *reinterpret_cast<uint4*>(to + (p * polys.columns)) = {a.planes[p], b.planes[p], c.planes[p],
                                                             d.planes[p]};
    }
    if (!(a.fits && b.fits && c.fits && d.fits)) atomicOr(overflow, 1U);
  }

  ColumnMatrix matrix;
  size_t first_column;
  Polys polys;
  PrimePair pair;
  size_t degree;
  uint32_t* overflow;
};

struct AutomorphismJob {
  RingView ring;
  Polys to;
  Polys from;
  const uint32_t* exponents;
};

// In bit-reversed order an automorphism maps each run of 32 words onto another, so the gather from
// shared memory has no bank conflicts.
__global__ void __launch_bounds__(kBlockThreads) automorphism_kernel(AutomorphismJob job) {
  const Residue residue(job.ring, job.to, blockIdx.x);
  const uint32_t exponent = job.exponents[residue.column];
  for (size_t i = threadIdx.x; i < job.ring.degree(); i += kBlockThreads) {
    blindfetch_shared_words[i] = residue.in(job.from)[i];
  }
  __syncthreads();
  for (size_t i = threadIdx.x; i < job.ring.degree(); i += kBlockThreads) {
    residue.in(job.to)[i] = blindfetch_shared_words[job.ring.source_position(i, exponent)];
  }
}

struct TransposeJob {
  RingView ring;
  Polys squares;
  uint32_t tiles_across;
};

// A block on or below the diagonal swaps its tile with the mirror image.
__global__ void __launch_bounds__(kBlockThreads) transpose_kernel(TransposeJob job) {
  const size_t left = size_t{blockIdx.x % job.tiles_across} * kTile;
  const size_t top = size_t{blockIdx.x / job.tiles_across % job.tiles_across} * kTile;
  if (left > top) return;
  const uint32_t plane = blockIdx.x / job.tiles_across / job.tiles_across;
  const size_t start = plane % job.ring.prime_count * job.ring.degree();
  const auto word = [&](size_t row, size_t column) -> uint32_t& {
    return job.squares.at(plane / job.ring.prime_count, row)[start + column];
  };
  for_tile([&](uint32_t i, uint32_t j) {
    tile_word(0, i, j) = word(top + i, left + j);
    tile_word(1, i, j) = word(left + i, top + j);
  });
  __syncthreads();
  for_tile([&](uint32_t i, uint32_t j) {
    word(top + i, left + j) = tile_word(1, j, i);
    word(left + i, top + j) = tile_word(0, j, i);
  });
}

// Runs work that leaves one word on the GPU, which starts as zero, and returns it.
template <class Work>
uint32_t with_result(Resources& resources, Work work) {
  auto* word = resources.scratch<uint32_t>(0, 1);
  check(cudaMemsetAsync(word, 0, sizeof *word, resources.stream()), "clear memory");
  work(word);
  uint32_t result = 0;
  check(cudaMemcpyAsync(&result, word, sizeof result, cudaMemcpyDeviceToHost, resources.stream()),
        "copy from the GPU");
  resources.wait();
  return result;
}

}  // namespace

uint32_t read(Resources& resources, const uint32_t* words, size_t count) {
  const size_t blocks = std::min<size_t>(divide_up(count / 4, kBlockThreads), 8192);
  return with_result(resources, [&](uint32_t* result) {
    launch(read_kernel, {blocks}, ReadJob{reinterpret_cast<const uint4*>(words), count / 4, result},
           resources.stream());
  });
}

void write_rows(ByteMatrix& matrix, size_t first_row, size_t count, const uint8_t* rows,
                cudaStream_t stream) {
  const auto across = static_cast<uint32_t>(divide_up(matrix.columns, kTile));
  launch(write_rows_kernel,
         {divide_up(count, size_t{4} * kTile) * across, kBlockThreads, kTileWords},
         RowsJob{ColumnMatrix(matrix), first_row, rows, count, matrix.columns, across}, stream);
}

bool write_planes(Resources& resources, const RingView& ring, ByteMatrix& matrix,
                  size_t first_column, const Polys& polys) {
  return 0 == with_result(resources, [&](uint32_t* overflow) {
           for_each_index(polys.count() / 16 * ring.degree(),
                          WritePlanes{ColumnMatrix(matrix), first_column, polys, prime_pair(ring),
                                      ring.degree(), overflow},
                          resources.stream());
         });
}

void automorphism(const RingView& ring, const Polys& to, const Polys& from,
                  const uint32_t* exponents, cudaStream_t stream) {
  launch(automorphism_kernel, {to.count() * ring.prime_count, kBlockThreads, ring.degree()},
         AutomorphismJob{ring, to, from, exponents}, stream);
}

void transpose(const RingView& ring, const Polys& squares, cudaStream_t stream) {
  const auto across = static_cast<uint32_t>(ring.degree() / kTile);
  launch(transpose_kernel,
         {squares.rows * ring.prime_count * across * across, kBlockThreads, size_t{2} * kTileWords},
         TransposeJob{ring, squares, across}, stream);
}

}  // namespace blindfetch::gpu
