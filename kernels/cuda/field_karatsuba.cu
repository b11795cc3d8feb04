// The field product of many queries, for GPUs with no 1-bit tensor instructions.
//
// Three levels of Karatsuba's identity multiply two bytes with 27 products of bits, each of a sum
// of one byte's bits by the same sum of the other's. Those sums fit a word, the byte's "expansion".
// So `sum ^= a & b`, which is one instruction, does a whole multiplication and addition, and the 27
// bits are combined only once, at the end.
#include "kernels/cuda/field_job.cuh"

namespace blindfetch::gpu {
namespace {

// Product k has a ternary digit for each level, which takes the low half (0), the high half (1) or
// their sum (2).
constexpr uint32_t kBitProducts = 27;

constexpr uint32_t karatsuba_expansion(uint32_t byte) {
  uint32_t word = 0;
  for (uint32_t k = 0; k < kBitProducts; ++k) {
    uint32_t bits = byte;
    for (uint32_t half = 4, digits = k; half > 0; half /= 2, digits /= 3)
      bits = (digits % 3 != 1 ? bits : 0) ^ (digits % 3 != 0 ? bits >> half : 0);
    word |= (bits & 1U) << k;
  }
  return word;
}

// Returns the products whose sum is this bit of the result. With y for the shift by a half, the
// identity weighs the low product by 1 + y, the high one by y + y^2, and that of the sums by y.
constexpr uint32_t products_in_bit(uint32_t bit) {
  uint32_t products = 0;
  for (uint32_t k = 0; k < kBitProducts; ++k) {
    uint32_t weight = 1;
    for (uint32_t half = 4, digits = k; half > 0; half /= 2, digits /= 3) {
      const uint32_t y = 1U << half;
      const uint32_t by_digit[3] = {1 ^ y, y ^ gf256::multiply(y, y), y};
      weight = gf256::multiply(weight, by_digit[digits % 3]);
    }
    products |= ((weight >> bit) & 1U) << k;
  }
  return products;
}

// A block is a task, and each of its threads has four columns of all its queries.
constexpr uint32_t kKaratsubaThreads = 128;
constexpr uint32_t kKaratsubaQueries = 16;
constexpr uint32_t kKaratsubaStepRows = 32;
constexpr uint32_t kKaratsubaBlocksAtOnce = 2;  // on a multiprocessor

// Shared memory has the expansion of every byte, once in each bank so that look-ups never collide.
// After that come the expanded factors of two steps, row by row.
constexpr uint32_t kExpansionWords = 256 * kWarp;
constexpr uint32_t kFactorWords = kKaratsubaStepRows * kKaratsubaQueries;

struct KaratsubaJob {
  FieldOperands operands;
  FieldGrid grid;
  uint32_t bit_expansions[8];
  uint32_t products_in_bits[8];
};

__device__ uint32_t expand_byte(uint32_t word, uint32_t byte) {
  return blindfetch_shared_words[(((word >> (8 * byte)) & 0xFFU) * kWarp) + (threadIdx.x % kWarp)];
}

// One thread's sums, still expanded.
struct ExpandedSums {
  // Adds four rows, given as a word of each column, and as the rows of their expanded factors.
  __device__ void add(const uint32_t (&columns)[4], const uint32_t* factors) {
#pragma unroll
    for (uint32_t row = 0; row < 4; ++row) {
      uint32_t bytes[4];
#pragma unroll
      for (uint32_t c = 0; c < 4; ++c) bytes[c] = expand_byte(columns[c], row);
#pragma unroll
      for (uint32_t q = 0; q < kKaratsubaQueries; q += 4) {
        const uint4 four =
            reinterpret_cast<const uint4*>(factors)[((row * kKaratsubaQueries) + q) / 4];
#pragma unroll
        for (uint32_t c = 0; c < 4; ++c) {
          sums[q][c] ^= bytes[c] & four.x;
          sums[q + 1][c] ^= bytes[c] & four.y;
          sums[q + 2][c] ^= bytes[c] & four.z;
          sums[q + 3][c] ^= bytes[c] & four.w;
        }
      }
    }
  }

  uint32_t sums[kKaratsubaQueries][4];
};

__global__ void __launch_bounds__(kKaratsubaThreads, kKaratsubaBlocksAtOnce)
    karatsuba_kernel(KaratsubaJob job) {
  for (uint32_t i = threadIdx.x; i < kExpansionWords; i += kKaratsubaThreads) {
    uint32_t word = 0;
#pragma unroll
    for (uint32_t bit = 0; bit < 8; ++bit)
      word ^= ((i / kWarp >> bit) & 1U) * job.bit_expansions[bit];
    blindfetch_shared_words[i] = word;
  }
  __syncthreads();

  const FieldTask task = job.grid.task(blockIdx.x);
  const size_t column = task.column + (size_t{4} * threadIdx.x);
  // Each thread expands four rows of one query's factors in every step.
  const uint32_t own_query = threadIdx.x % kKaratsubaQueries;
  const uint32_t own_row = threadIdx.x / kKaratsubaQueries * 4;
  uint32_t next_factors = 0;
  uint4 next_bytes[2][4];
  const auto load_step = [&](uint32_t top) {
    next_factors = job.operands.four_factors(task.query + own_query, top + own_row);
#pragma unroll
    for (uint32_t i = 0; i < 8; ++i) {
      next_bytes[i % 2][i / 2] =
          __ldg(job.operands.sixteen_rows(column + (i / 2), top + (i % 2 * 16)));
    }
  };

  ExpandedSums expanded{};
  load_step(task.top);
  for (uint32_t top = task.top; top < task.end; top += kKaratsubaStepRows) {
    // Steps take the two halves by turns, so one barrier is enough.
    uint32_t* factors = blindfetch_shared_words + kExpansionWords +
                        (size_t{top} / kKaratsubaStepRows % 2 * kFactorWords);
#pragma unroll
    for (uint32_t i = 0; i < 4; ++i)
      factors[((own_row + i) * kKaratsubaQueries) + own_query] = expand_byte(next_factors, i);
    __syncthreads();
    uint32_t quads[8][4];
#pragma unroll
    for (uint32_t i = 0; i < 8; ++i) {
      const uint4 bytes = next_bytes[i / 4][i % 4];
      const uint32_t words[4] = {bytes.x, bytes.y, bytes.z, bytes.w};
#pragma unroll
      for (uint32_t j = 0; j < 4; ++j) quads[(i / 4 * 4) + j][i % 4] = words[j];
    }
    load_step(top + kKaratsubaStepRows);
#pragma unroll
    for (size_t i = 0; i < 8; ++i) expanded.add(quads[i], factors + (4 * i * kKaratsubaQueries));
  }

#pragma unroll
  for (uint32_t q = 0; q < kKaratsubaQueries; ++q) {
    uint32_t word = 0;
#pragma unroll
    for (uint32_t i = 0; i < 32; ++i) {
      const int count = __popc(expanded.sums[q][i / 8] & job.products_in_bits[i % 8]);
      word |= (static_cast<uint32_t>(count) & 1U) << i;
    }
    job.operands.add_word(task.query + q, column, word);
  }
}

}  // namespace

void field_karatsuba_product(Resources& resources, const FieldOperands& operands) {
  KaratsubaJob job{operands, {operands, kKaratsubaQueries, 4 * kKaratsubaThreads}, {}, {}};
  job.grid.slice_for_rounds(kKaratsubaBlocksAtOnce * resources.multiprocessors());
  for (uint32_t bit = 0; bit < 8; ++bit) {
    job.bit_expansions[bit] = karatsuba_expansion(1U << bit);
    job.products_in_bits[bit] = products_in_bit(bit);
  }
  launch(karatsuba_kernel,
         {job.grid.tasks(), kKaratsubaThreads, kExpansionWords + (2 * kFactorWords)}, job,
         resources.stream());
}

}  // namespace blindfetch::gpu
