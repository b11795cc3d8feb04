// The field product on the 1-bit tensor instructions. Bit j of factor * byte is the parity of the
// byte under a mask, so bit j of a sum is the parity of a whole column under a column of masks.
// Columns are contiguous, and so are taken as they lie.
#include <algorithm>

#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/operations.h"
#include "kernels/gf256.h"

namespace blindfetch::gpu {
namespace {

constexpr uint32_t kWarp = 32;
constexpr uint32_t kWarpColumns = 32;
constexpr uint32_t kStepRows = 64;  // sixteen for each thread of four
constexpr uint32_t kWarps = 4;

// Writes four rows of a query's eight masks. Padding rows and queries get zeros.
struct MakeMasks {
  __device__ void operator()(size_t index) const {
    const size_t query = index / quads;
    const size_t quad = index % quads;
    uint32_t power = 0;
    for (uint32_t i = 0; i < 4; ++i) {
      const size_t row = (4 * quad) + i;
      if (query < batch && row < rows) power |= uint32_t{factors[query][row]} << (8 * i);
    }
    uint32_t words[8] = {};
    for (uint32_t bit = 0; bit < 8; ++bit, power = gf256::times_x(power)) {
      for (uint32_t j = 0; j < 8; ++j) words[j] |= ((power >> j) & 0x01010101U) << bit;
    }
    for (uint32_t j = 0; j < 8; ++j) masks[(((8 * query) + j) * quads) + quad] = words[j];
  }

  uint32_t* masks;
  size_t quads;
  Rows<const uint8_t> factors;
  size_t batch;
  size_t rows;
};

// For a warp: counts[16 x 8] += popcount(a[16 x 256 bits] & b[256 bits x 8]). Lane 4g + t has two
// words of a's rows g and g + 8, the same two of b's column g, and counts 2t and 2t + 1 of those
// rows.
__device__ void count_common_bits(uint32_t (&counts)[4], uint4 a, uint2 b) {
#ifdef __CUDACC__
  asm volatile(
      "mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+r"(counts[0]), "+r"(counts[1]), "+r"(counts[2]), "+r"(counts[3])
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
#else
  emulation::mma_and_popcount(counts, a, b);
#endif
}

struct FieldJob {
  const int8_t* terms[kMaxFieldTerms];
  Rows<uint8_t> sums[kMaxFieldTerms];
  const uint8_t* masks;
  size_t stride;
  size_t height;
  size_t slice_rows;
  uint32_t term_count;
  uint32_t sum_count;
  uint32_t batch;
  uint32_t groups;  // of queries
  uint32_t strips;  // of columns
  uint32_t tasks;
};

__device__ uint4 load(const void* from) { return __ldg(static_cast<const uint4*>(from)); }

// Sixteen rows of one column of the terms' sum.
__device__ uint4 load_sum(const FieldJob& job, size_t offset) {
  uint4 sum = load(job.terms[0] + offset);
#pragma unroll
  for (uint32_t term = 1; term < kMaxFieldTerms; ++term) {
    if (term >= job.term_count) break;
    const uint4 next = load(job.terms[term] + offset);
    sum = {sum.x ^ next.x, sum.y ^ next.y, sum.z ^ next.z, sum.w ^ next.w};
  }
  return sum;
}

// A warp takes a slice of the rows of 32 columns, for a group of queries. Its lanes 4g to 4g + 3
// have columns 4g to 4g + 3, and so one word of each query's sums between them.
template <uint32_t Queries>
__global__ void __launch_bounds__(kWarps* kWarp) field_kernel(FieldJob job) {
  const uint32_t task = (blockIdx.x * kWarps) + (threadIdx.x / kWarp);
  if (task >= job.tasks) return;
  const uint32_t g = threadIdx.x % kWarp / 4;
  const uint32_t t = threadIdx.x % 4;
  const size_t first = size_t{task % job.groups} * Queries;
  const size_t column = (size_t{task / job.groups % job.strips} * kWarpColumns) + (size_t{4} * g);
  const size_t top = task / job.groups / job.strips * job.slice_rows;

  uint32_t counts[Queries][2][4] = {};
  for (size_t step = top; step < top + job.slice_rows && step < job.height; step += kStepRows) {
    const size_t row = step + (size_t{16} * t);
    const bool inside = row < job.height;
    uint4 bytes[4];
#pragma unroll
    for (uint32_t c = 0; c < 4; ++c)
      bytes[c] = inside ? load_sum(job, ((column + c) * job.stride) + row) : uint4{};
#pragma unroll
    for (uint32_t q = 0; q < Queries; ++q) {
      const uint4 mask =
          inside ? load(job.masks + (((8 * (first + q)) + g) * job.height) + row) : uint4{};
#pragma unroll
      for (size_t pair = 0; pair < 2; ++pair) {
        const uint4 a = bytes[2 * pair];
        const uint4 b = bytes[(2 * pair) + 1];
        count_common_bits(counts[q][pair], {a.x, b.x, a.y, b.y}, {mask.x, mask.y});
        count_common_bits(counts[q][pair], {a.z, b.z, a.w, b.w}, {mask.z, mask.w});
      }
    }
  }
#pragma unroll
  for (uint32_t q = 0; q < Queries; ++q) {
    uint32_t word = 0;
#pragma unroll
    for (uint32_t i = 0; i < 8; ++i)
      word |= (counts[q][i / 4][i % 4] & 1U) << ((8 * (i / 2)) + (2 * t) + (i % 2));
    word |= __shfl_xor_sync(~0U, word, 1);
    word |= __shfl_xor_sync(~0U, word, 2);
#pragma unroll
    for (uint32_t i = 0; i < kMaxFieldTerms; ++i) {
      if (t == i % 4 && i < job.sum_count && first + q < job.batch) {
        atomicXor(reinterpret_cast<uint32_t*>(job.sums[i][first + q] + column), word);
      }
    }
  }
}

}  // namespace

void field_product(Resources& resources, std::span<const ByteMatrix> terms, size_t batch,
                   Rows<const uint8_t> factors, std::span<const Rows<uint8_t>> sums) {
  constexpr size_t kEnoughWarps = 8192;
  constexpr size_t kLeastSlice = 1024;
  const ColumnMatrix shape(terms[0]);
  const size_t group = batch < 3 ? 1 : 8;
  const size_t groups = divide_up(batch, group);
  const size_t strips = terms[0].columns / kWarpColumns;
  const size_t slice_rows = std::max(
      kLeastSlice, round_up(shape.height / divide_up(kEnoughWarps, groups * strips), kStepRows));
  const size_t tasks = groups * strips * divide_up(shape.height, slice_rows);

  const size_t quads = shape.height / 4;
  auto* masks = resources.scratch<uint32_t>(0, 8 * groups * group * quads);
  for_each_index(groups * group * quads, MakeMasks{masks, quads, factors, batch, terms[0].rows},
                 resources.stream());
  const auto narrow = [](size_t count) { return static_cast<uint32_t>(count); };
  FieldJob job{{},
               {},
               reinterpret_cast<const uint8_t*>(masks),
               shape.stride,
               shape.height,
               slice_rows,
               narrow(terms.size()),
               narrow(sums.size()),
               narrow(batch),
               narrow(groups),
               narrow(strips),
               narrow(tasks)};
  for (size_t i = 0; i < terms.size(); ++i) job.terms[i] = ColumnMatrix(terms[i]).data;
  std::ranges::copy(sums, job.sums);
  launch(group == 1 ? field_kernel<1> : field_kernel<8>, {divide_up(tasks, kWarps), kWarps * kWarp},
         job, resources.stream());
}

}  // namespace blindfetch::gpu
