// The XOR product, and the key streams that select its rows. A warp spans 512 columns, 16 a lane,
// and all its lanes serve one query at a time: so loads coalesce and no look-up meets a bank twice.
// For narrow rows it is cut into 2 or 4 parts, which span the same columns of different rows.
#include <algorithm>

#include "kernels/chacha.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/operations.h"

namespace blindfetch::gpu {
namespace {

constexpr uint32_t kLanes = 32;
constexpr uint32_t kXorWarpColumns = kLanes * sizeof(uint4);
constexpr uint32_t kXorStepRows = 32;  // a word of selection bits
constexpr uint32_t kTables = kXorStepRows / 4;

struct XorJob {
  XorProduct product;
  uint32_t slice_rows;
  uint32_t groups;  // of queries
  uint32_t strips;  // of columns
};

__device__ uint4 plus(uint4 a, uint4 b) { return {a.x ^ b.x, a.y ^ b.y, a.z ^ b.z, a.w ^ b.w}; }

// A slice of the rows of a strip, for a group of queries. Groups vary fastest, so that they find
// each other's rows in the cache.
template <uint32_t Parts>
struct XorTask {
  static constexpr uint32_t kPartLanes = kLanes / Parts;
  static constexpr uint32_t kStepRows = Parts * kXorStepRows;
  // In a large batch. Each lane of a part reads the selection of one.
  static constexpr uint32_t kWarpQueries = kPartLanes < 16 ? kPartLanes : 16;

  __device__ XorTask(const XorJob& job, uint32_t index)
      : group(index % job.groups),
        column(((index / job.groups % job.strips * kPartLanes) + (threadIdx.x % kPartLanes)) * 16),

        begin(index / job.groups / job.strips * job.slice_rows),
        end(begin + job.slice_rows < job.product.rows ? begin + job.slice_rows
                                                      : static_cast<uint32_t>(job.product.rows)) {}

  // Returns where this lane's part starts within a step.
  __device__ static uint32_t own_row() {
    return Parts == 1 ? 0 : threadIdx.x % kLanes / kPartLanes * kXorStepRows;
  }

  // These two take a row of the warp's first part, and read for this lane's. They give zeros
  // outside the task.
  __device__ uint32_t selection_word(const XorProduct& product, uint32_t query,
                                     uint32_t top) const {
    top += own_row();
    if (query >= product.batch || (Parts > 1 && top >= end)) return 0;
    return __ldg(reinterpret_cast<const uint32_t*>(product.selections[query] + (top / 8)));
  }

  __device__ uint4 load(const XorProduct& product, uint32_t row) const {
    row += own_row();
    if (row >= end || column >= product.columns) return {};
    // A stride of 64 bits would take more registers than there are.
    return __ldg(reinterpret_cast<const uint4*>(
        product.matrix.data + column +
        (size_t{row} * static_cast<uint32_t>(product.matrix.stride))));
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

// A warp has one query, and reads the rows that it selects.
template <uint32_t Parts>
__global__ void __launch_bounds__(kBlockThreads) selected_rows_kernel(XorJob job) {
  const XorTask<Parts> task(job, (blockIdx.x * (kBlockThreads / kLanes)) + (threadIdx.x / kLanes));
  if (task.begin >= task.end) return;
  constexpr uint32_t kInFlight = 8;
  uint4 sum{};
  for (uint32_t top = task.begin; top < task.end; top += XorTask<Parts>::kStepRows) {
    const uint32_t word = task.selection_word(job.product, task.group, top);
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
template <uint32_t Parts>
__global__ void __launch_bounds__(kTables* kLanes, 2) tables_kernel(XorJob job) {
  const XorTask<Parts> task(job, blockIdx.x);
  const uint32_t warp = threadIdx.x / kLanes;
  const uint32_t lane = threadIdx.x % kLanes;
  constexpr uint32_t kWarpQueries = XorTask<Parts>::kWarpQueries;
  const uint32_t query = (((task.group * kTables) + warp) * kWarpQueries) + (lane % kWarpQueries);
  uint4* tables = reinterpret_cast<uint4*>(blindfetch_shared_words) + lane;
  uint4 sums[kWarpQueries] = {};
  uint4 rows[4];
#pragma unroll
  for (uint32_t i = 0; i < 4; ++i) rows[i] = task.load(job.product, task.begin + (4 * warp) + i);
  for (uint32_t top = task.begin; top < task.end; top += XorTask<Parts>::kStepRows) {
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
    const uint32_t words = task.selection_word(job.product, query, top);
    __syncthreads();
#pragma unroll
    for (uint32_t i = 0; i < 4; ++i)
      rows[i] = task.load(job.product, top + XorTask<Parts>::kStepRows + (4 * warp) + i);
#pragma unroll
    for (uint32_t q = 0; q < kWarpQueries; ++q) {
      const uint32_t word =
          __shfl_sync(~0U, words, static_cast<int>(q), XorTask<Parts>::kPartLanes);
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

template <uint32_t Parts>
void launch_xor_product(const XorProduct& product, cudaStream_t stream) {
  constexpr size_t kLargeBatch = 24;
  constexpr size_t kLeastSlice = 256;
  const bool large = product.batch >= kLargeBatch;
  const size_t groups =
      large ? divide_up(product.batch, size_t{kTables} * XorTask<Parts>::kWarpQueries)
            : product.batch;
  const size_t strips = divide_up(product.columns, kXorWarpColumns / Parts);
  const size_t enough_tasks = large ? 2048 : 16384;
  const size_t slice_rows = std::max(
      kLeastSlice,
      round_up(product.rows / divide_up(enough_tasks, groups * strips), XorTask<Parts>::kStepRows));
  const size_t tasks = groups * strips * divide_up(product.rows, slice_rows);
  const XorJob job{product, static_cast<uint32_t>(slice_rows), static_cast<uint32_t>(groups),
                   static_cast<uint32_t>(strips)};
  if (large) {
    launch(tables_kernel<Parts>,
           {tasks, kTables * kLanes, size_t{kTables} * 16 * kXorWarpColumns / 4}, job, stream);
  } else {
    launch(selected_rows_kernel<Parts>, {divide_up(tasks, kBlockThreads / kLanes)}, job, stream);
  }
}

}  // namespace

// It takes the fewest parts that leave at most an eighth of the lanes idle.
void xor_product(const XorProduct& product, cudaStream_t stream) {
  const auto fills = [&](size_t strip) {
    return 8 * product.columns >= 7 * round_up(product.columns, strip);
  };
  if (fills(kXorWarpColumns)) {
    launch_xor_product<1>(product, stream);
  } else if (fills(kXorWarpColumns / 2)) {
    launch_xor_product<2>(product, stream);
  } else {
    launch_xor_product<4>(product, stream);
  }
}

void expand_keys(const KeyStreams& streams, cudaStream_t stream) {
  for_each_index(streams.count * streams.blocks, ExpandKeys{streams}, stream);
}

}  // namespace blindfetch::gpu
