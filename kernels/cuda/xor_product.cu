// The XOR product, and the key streams that select its rows. A warp spans 512 columns, 16 a lane,
// and all its lanes serve one query at a time: so loads coalesce and no look-up meets a bank twice.
#include <algorithm>

#include "kernels/chacha.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/operations.h"

namespace blindfetch::gpu {
namespace {

constexpr uint32_t kLanes = 32;
constexpr uint32_t kStripColumns = kLanes * sizeof(uint4);
constexpr uint32_t kXorStepRows = 32;  // a word of selection bits
constexpr uint32_t kTables = kXorStepRows / 4;
constexpr uint32_t kWarpQueries = 16;

struct XorJob {
  XorProduct product;
  uint32_t slice_rows;
  uint32_t groups;  // of queries
  uint32_t strips;  // of columns
};

__device__ uint4 plus(uint4 a, uint4 b) { return {a.x ^ b.x, a.y ^ b.y, a.z ^ b.z, a.w ^ b.w}; }

// A slice of the rows of a strip, for a group of queries. Groups vary fastest, so that they find
// each other's rows in the cache.
struct XorTask {
  __device__ XorTask(const XorJob& job, uint32_t index)
      : group(index % job.groups),
        column((index / job.groups % job.strips * kStripColumns) + (threadIdx.x % kLanes * 16)),
        begin(index / job.groups / job.strips * job.slice_rows),
        end(begin + job.slice_rows < job.product.rows ? begin + job.slice_rows
                                                      : static_cast<uint32_t>(job.product.rows)) {}

  // Zeros outside the task.
  __device__ uint4 load(const XorProduct& product, uint32_t row) const {
    if (row >= end || column >= product.columns) return {};
    return __ldg(reinterpret_cast<const uint4*>(product.matrix[row] + column));
  }

  __device__ void add(const XorProduct& product, uint32_t query, uint4 sum) const {
    if (query >= product.batch || column >= product.columns) return;
    auto* to = reinterpret_cast<uint32_t*>(product.sums[query] + column);
    atomicXor(to, sum.x);
    atomicXor(to + 1, sum.y);
    atomicXor(to + 2, sum.z);
    atomicXor(to + 3, sum.w);
  }

  uint32_t group;
  uint32_t column;
  uint32_t begin;
  uint32_t end;
};

__device__ uint32_t selection_word(const XorProduct& product, uint32_t query, uint32_t top) {
  if (query >= product.batch) return 0;
  return __ldg(reinterpret_cast<const uint32_t*>(product.selections[query] + (top / 8)));
}

// A warp has one query, and reads the rows that it selects.
__global__ void __launch_bounds__(kBlockThreads) selected_rows_kernel(XorJob job) {
  const XorTask task(job, (blockIdx.x * (kBlockThreads / kLanes)) + (threadIdx.x / kLanes));
  if (task.begin >= task.end) return;
  constexpr uint32_t kInFlight = 8;
  uint4 sum{};
  for (uint32_t top = task.begin; top < task.end; top += kXorStepRows) {
    const uint32_t word = selection_word(job.product, task.group, top);
    const uint32_t read = job.product.reads_every_row ? UINT32_MAX : word;
    for (uint32_t first = 0; first < kXorStepRows; first += kInFlight) {
      uint4 rows[kInFlight];
#pragma unroll
      for (uint32_t i = 0; i < kInFlight; ++i) {
        rows[i] =
            (read >> (first + i)) % 2 != 0 ? task.load(job.product, top + first + i) : uint4{};
      }
#pragma unroll
      for (uint32_t i = 0; i < kInFlight; ++i) {
        const uint32_t mask = 0 - ((word >> (first + i)) % 2);
        sum = plus(sum, {rows[i].x & mask, rows[i].y & mask, rows[i].z & mask, rows[i].w & mask});
      }
    }
  }
  task.add(job.product, task.group, sum);
}

// Four Russians. In each step every warp tabulates the 16 sums of four rows, and then looks up all
// the block's tables for its own queries while its next rows arrive.
__global__ void __launch_bounds__(kTables* kLanes, 2) tables_kernel(XorJob job) {
  const XorTask task(job, blockIdx.x);
  const uint32_t warp = threadIdx.x / kLanes;
  const uint32_t lane = threadIdx.x % kLanes;
  // A lane reads the selection of one of the warp's queries.
  const uint32_t query = (((task.group * kTables) + warp) * kWarpQueries) + (lane % kWarpQueries);
  uint4* tables = reinterpret_cast<uint4*>(blindfetch_shared_words) + lane;
  uint4 sums[kWarpQueries] = {};
  uint4 rows[4];
#pragma unroll
  for (uint32_t i = 0; i < 4; ++i) rows[i] = task.load(job.product, task.begin + (4 * warp) + i);
  for (uint32_t top = task.begin; top < task.end; top += kXorStepRows) {
    const uint32_t words = selection_word(job.product, query, top);
    // In Gray-code order, each entry is the previous entry plus one row.
    uint4 entry{};
#pragma unroll
    for (uint32_t e = 0; e < 16; ++e) {
      const uint32_t at = ((16 * warp) + (e ^ (e / 2))) * kLanes;
      tables[at] = entry;
      entry =
          plus(entry, rows[static_cast<uint32_t>(e % 2 == 1) + static_cast<uint32_t>(e % 4 == 3) +
                           static_cast<uint32_t>(e % 8 == 7)]);
    }
    __syncthreads();
#pragma unroll
    for (uint32_t i = 0; i < 4; ++i)
      rows[i] = task.load(job.product, top + kXorStepRows + (4 * warp) + i);
#pragma unroll
    for (uint32_t q = 0; q < kWarpQueries; ++q) {
      const uint32_t word = __shfl_sync(~0U, words, static_cast<int>(q));
#pragma unroll
      for (uint32_t t = 0; t < kTables; ++t) {
        const uint32_t at = ((16 * t) + ((word >> (4 * t)) % 16)) * kLanes;
        sums[q] = plus(sums[q], tables[at]);
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (uint32_t q = 0; q < kWarpQueries; ++q)
    task.add(job.product, __shfl_sync(~0U, query, static_cast<int>(q)), sums[q]);
}

struct ExpandKeys {
  __device__ void operator()(size_t index) const {
    const size_t stream = index / streams.blocks;
    const auto block = static_cast<uint32_t>(index % streams.blocks);
    uint32_t w[kChachaWords];
    chacha20(w, streams.keys[stream], block, streams.nonce, 0);
    auto* quads = reinterpret_cast<uint4*>(streams.to[stream] + (size_t{block} * kChachaWords));
#pragma unroll
    for (size_t i = 0; i < 4; ++i) {
      quads[i] = {w[4 * i], w[(4 * i) + 1], w[(4 * i) + 2], w[(4 * i) + 3]};
    }
  }

  KeyStreams streams;
};

}  // namespace

void xor_product(const XorProduct& product, cudaStream_t stream) {
  constexpr size_t kLargeBatch = 24;
  constexpr size_t kLeastSlice = 256;
  const bool large = product.batch >= kLargeBatch;
  const size_t groups =
      large ? divide_up(product.batch, size_t{kTables} * kWarpQueries) : product.batch;
  const size_t strips = divide_up(product.columns, kStripColumns);
  const size_t enough_tasks = large ? 2048 : 16384;
  const size_t slice_rows = std::max(
      kLeastSlice, round_up(product.rows / divide_up(enough_tasks, groups * strips), kXorStepRows));
  const size_t tasks = groups * strips * divide_up(product.rows, slice_rows);
  const XorJob job{product, static_cast<uint32_t>(slice_rows), static_cast<uint32_t>(groups),
                   static_cast<uint32_t>(strips)};
  if (large) {
    launch(tables_kernel, {tasks, kTables * kLanes, size_t{kTables} * 16 * kStripColumns / 4}, job,
           stream);
  } else {
    launch(selected_rows_kernel, {divide_up(tasks, kBlockThreads / kLanes)}, job, stream);
  }
}

void expand_keys(const KeyStreams& streams, cudaStream_t stream) {
  for_each_index(streams.count * streams.blocks, ExpandKeys{streams}, stream);
}

}  // namespace blindfetch::gpu
