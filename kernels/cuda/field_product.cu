// The field product on the 1-bit tensor instructions. Bit j of factor * byte is the parity of the
// byte under a mask, so bit j of a sum is the parity of a whole column under a column of masks.
// Columns are contiguous, and so are taken as they lie.
#include <algorithm>

#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/operations.h"
#include "kernels/gf256.h"

namespace blindfetch::gpu {
namespace {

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
  uint32_t columns;
};

__device__ uint4 load(const void* from) { return __ldg(static_cast<const uint4*>(from)); }

// Sixteen rows of one column of the sum of at most `Terms`. With one, no load waits for a branch.
template <uint32_t Terms>
__device__ uint4 load_sum(const FieldJob& job, size_t offset) {
  uint4 sum = load(job.terms[0] + offset);
#pragma unroll
  for (uint32_t term = 1; term <= Terms - 1; ++term) {
    if (term >= job.term_count) break;
    const uint4 next = load(job.terms[term] + offset);
    sum = {sum.x ^ next.x, sum.y ^ next.y, sum.z ^ next.z, sum.w ^ next.w};
  }
  return sum;
}

// One query's counts over 32 columns. Lanes 4g to 4g + 3 have columns 4g to 4g + 3, and so one word
// of its sums between them.
struct Counts {
  // Lane 4g + t gives its part t of 64 rows: of each of its columns, and of mask g.
  __device__ void add(const uint4 (&columns)[4], uint4 mask) {
#pragma unroll
    for (size_t pair = 0; pair < 2; ++pair) {
      const uint4 a = columns[2 * pair];
      const uint4 b = columns[(2 * pair) + 1];
      count_common_bits(pairs[pair], {a.x, b.x, a.y, b.y}, {mask.x, mask.y});
      count_common_bits(pairs[pair], {a.z, b.z, a.w, b.w}, {mask.z, mask.w});
    }
  }

  __device__ void write(const FieldJob& job, size_t query, size_t first_column) const {
    const uint32_t t = threadIdx.x % 4;
    const size_t column = first_column + (threadIdx.x % kWarp) - t;
    uint32_t word = 0;
#pragma unroll
    for (uint32_t i = 0; i < 8; ++i)
      word |= (pairs[i / 4][i % 4] & 1U) << ((8 * (i / 2)) + (2 * t) + (i % 2));
    word |= __shfl_xor_sync(~0U, word, 1);
    word |= __shfl_xor_sync(~0U, word, 2);
    if (query >= job.batch || column >= job.columns) return;
#pragma unroll
    for (uint32_t i = 0; i < kMaxFieldTerms; ++i) {
      if (i >= job.sum_count) break;
      if (t == i % 4) atomicXor(reinterpret_cast<uint32_t*>(job.sums[i][query] + column), word);
    }
  }

  uint32_t pairs[2][4];
};

// A slice of the rows of a strip, for a group of queries. Groups vary fastest, so that they find
// each other's columns in the cache.
struct FieldTask {
  __device__ FieldTask(const FieldJob& job, uint32_t index, uint32_t queries, uint32_t columns)
      : query(size_t{index % job.groups} * queries),
        column(size_t{index / job.groups % job.strips} * columns),
        top(index / job.groups / job.strips * job.slice_rows),
        end(top + job.slice_rows < job.height ? top + job.slice_rows : job.height) {}

  size_t query;
  size_t column;
  size_t top;
  size_t end;
};

// The kernel for a few queries, whose speed is bound by memory. A warp is a task, and loads several
// steps at once.
template <uint32_t Terms, uint32_t Queries, uint32_t Steps>
__global__ void __launch_bounds__(kWarps* kWarp) narrow_kernel(FieldJob job) {
  const uint32_t index = (blockIdx.x * kWarps) + (threadIdx.x / kWarp);
  if (index >= job.tasks) return;
  const FieldTask task(job, index, Queries, kWarpColumns);
  const size_t g = threadIdx.x % kWarp / 4;
  const size_t part = size_t{16} * (threadIdx.x % 4);
  Counts counts[Queries] = {};
  for (size_t top = task.top; top < task.end; top += size_t{Steps} * kStepRows) {
    uint4 bytes[Steps][4];
#pragma unroll
    for (size_t i = 0; i < size_t{4} * Steps; ++i) {
      const size_t row = top + (i % Steps * kStepRows) + part;
      const size_t column = task.column + (4 * g) + (i / Steps);
      bytes[i % Steps][i / Steps] =
          row < task.end ? load_sum<Terms>(job, (column * job.stride) + row) : uint4{};
    }
#pragma unroll
    for (size_t i = 0; i < size_t{Queries} * Steps; ++i) {
      const size_t row = top + (i % Steps * kStepRows) + part;
      const uint8_t* masks = job.masks + (((8 * (task.query + (i / Steps))) + g) * job.height);
      counts[i / Steps].add(bytes[i % Steps], row < task.end ? load(masks + row) : uint4{});
    }
  }
#pragma unroll
  for (uint32_t q = 0; q < Queries; ++q) counts[q].write(job, task.query + q, task.column);
}

// The kernel for many queries. A block is a task. Each step of its columns and masks goes through
// shared memory, as lines of 64 bytes, and a warp has 64 columns of eight queries. The next step is
// loaded meanwhile.
constexpr uint32_t kWideColumns = 128;
constexpr uint32_t kWideQueries = 32;
constexpr uint32_t kLines = kWideColumns + (8 * kWideQueries);
constexpr uint32_t kLinesAtOnce = kBlockThreads / 4;

template <uint32_t Terms>
__global__ void __launch_bounds__(kBlockThreads, 1) wide_kernel(FieldJob job) {
  const FieldTask task(job, blockIdx.x, kWideQueries, kWideColumns);
  const uint32_t line = threadIdx.x / 4;
  const size_t part = size_t{16} * (threadIdx.x % 4);
  // Line 8c + g of every 32 has column 4g + c, so that a warp reads lines that lie together.
  const size_t column = task.column + (line / 32 * 32) + (line % 8 * 4) + (line % 32 / 8);
  const uint8_t* masks = job.masks + (((8 * task.query) + line) * job.height);
  uint4 next[kLines / kLinesAtOnce];
  const auto load_step = [&](size_t top) {
    const size_t row = top + part;
#pragma unroll
    for (size_t i = 0; i < kLines / kLinesAtOnce; ++i) {
      const size_t at = column + (i * kLinesAtOnce);
      if (row >= task.end || (i < 2 && at >= job.columns)) {
        next[i] = {};
      } else {
        next[i] = i < 2 ? load_sum<Terms>(job, (at * job.stride) + row)
                        : load(masks + ((i - 2) * kLinesAtOnce * job.height) + row);
      }
    }
  };

  const uint32_t lane = threadIdx.x % kWarp;
  const uint32_t warp_column = threadIdx.x / kWarp % 2 * 64;
  const uint32_t warp_query = threadIdx.x / kWarp / 2 * 8;
  Counts counts[2][8] = {};
  load_step(task.top);
  for (size_t top = task.top; top < task.end; top += kStepRows) {
    // Steps take the two halves by turns, so one barrier is enough.
    uint4* lines =
        reinterpret_cast<uint4*>(blindfetch_shared_words) + (top / kStepRows % 2 * 4 * kLines);
#pragma unroll
    for (uint32_t i = 0; i < kLines / kLinesAtOnce; ++i)
      lines[(i * kBlockThreads) + threadIdx.x] = next[i];
    __syncthreads();
    load_step(top + kStepRows);
    uint4 bytes[2][4];
#pragma unroll
    for (uint32_t i = 0; i < 8; ++i)
      bytes[i / 4][i % 4] = lines[(4 * warp_column) + (i * kWarp) + lane];
#pragma unroll
    for (uint32_t q = 0; q < 8; ++q) {
      const uint4 mask = lines[(4 * kWideColumns) + ((warp_query + q) * kWarp) + lane];
      counts[0][q].add(bytes[0], mask);
      counts[1][q].add(bytes[1], mask);
    }
  }
#pragma unroll
  for (uint32_t i = 0; i < 16; ++i) {
    counts[i % 2][i / 2].write(job, task.query + warp_query + (i / 2),
                               task.column + warp_column + (size_t{kWarpColumns} * (i % 2)));
  }
}

template <uint32_t Terms>
void launch_for(size_t group, const FieldJob& job, cudaStream_t stream) {
  if (group == kWideQueries) {
    launch(wide_kernel<Terms>, {job.tasks, kBlockThreads, size_t{2} * kLines * kStepRows / 4}, job,
           stream);
    return;
  }
  constexpr uint32_t kLoneSteps = Terms == 1 ? 4 : 2;  // a sum has more loads in flight already
  launch(group == 1 ? narrow_kernel<Terms, 1, kLoneSteps> : narrow_kernel<Terms, 8, 1>,
         {divide_up(job.tasks, kWarps), kWarps * kWarp}, job, stream);
}

}  // namespace

void field_product(Resources& resources, std::span<const ByteMatrix> terms, size_t batch,
                   Rows<const uint8_t> factors, std::span<const Rows<uint8_t>> sums) {
  constexpr size_t kLeastSlice = 1024;
  const ColumnMatrix shape(terms[0]);
  const bool wide = batch > 16;
  const size_t few = batch == 1 ? 1 : 8;
  const size_t group = wide ? kWideQueries : few;
  const size_t groups = divide_up(batch, group);
  const size_t strips = divide_up(terms[0].columns, wide ? kWideColumns : kWarpColumns);
  const size_t enough_tasks = wide ? 2048 : 8192;
  const size_t slice_rows = std::max(
      kLeastSlice,
      round_up(shape.height / divide_up(enough_tasks, groups * strips), size_t{4} * kStepRows));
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
               narrow(tasks),
               narrow(terms[0].columns)};
  for (size_t i = 0; i < terms.size(); ++i) job.terms[i] = ColumnMatrix(terms[i]).data;
  std::ranges::copy(sums, job.sums);
  (terms.size() == 1 ? launch_for<1> : launch_for<kMaxFieldTerms>)(group, job, resources.stream());
}

}  // namespace blindfetch::gpu
