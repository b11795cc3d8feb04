// The expansion of point functions. A thread walks from the root to a subtree of its own, and then
// through that depth first. Each lane has its own copy of AES's table, in its own bank of shared
// memory, so no look-up waits for another and their time does not depend on a key.
#include <algorithm>

#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/operations.h"
#include "kernels/table_aes.h"

namespace blindfetch::gpu {
namespace {

constexpr uint32_t kAesTableWords = 256 * kWarp;
// The walk to a subtree this deep is under a tenth of a thread's work.
constexpr uint32_t kMostSubtreeLevels = 5;

struct PointJob {
  PointKeys points;
  uint32_t subtree_levels;
  uint32_t subtrees;  // of each key
};

__global__ void __launch_bounds__(kBlockThreads) expand_points_kernel(PointJob job) {
  using namespace point_function;
  static_assert(kBlockThreads == 256, "each thread makes one entry");
  const uint32_t entry = aes_table_entry(threadIdx.x);
  for (uint32_t i = 0; i < kWarp; ++i) {
    const uint32_t at = (threadIdx.x * kWarp) + ((threadIdx.x + i) % kWarp);
    blindfetch_shared_words[at] = entry;
  }
  __syncthreads();

  const PointKeys& points = job.points;
  const size_t index = (size_t{blockIdx.x} * kBlockThreads) + threadIdx.x;
  if (index >= points.count * job.subtrees) return;
  const TableAes<kWarp> aes{blindfetch_shared_words + (threadIdx.x % kWarp)};
  const uint32_t* key = points.keys[index / job.subtrees];
  const uint32_t top = points.levels - job.subtree_levels;
  const uint32_t first =
      ((points.first_leaf >> job.subtree_levels) + static_cast<uint32_t>(index % job.subtrees))
      << job.subtree_levels;
  // The right child that each level of the subtree has yet to visit: its seed, and its bit.
  uint4* seeds = reinterpret_cast<uint4*>(blindfetch_shared_words + kAesTableWords) + threadIdx.x;
  uint32_t bits = 0;

  Node node = root_of(key);
  uint32_t depth = 0;
  for (uint32_t leaf = first;;) {
    for (; depth < points.levels; ++depth) {
      Node children[2];
      split(aes, key, depth, node, children);
      const auto [a, b, c, d] = children[1].seed.words;
      if (depth >= top) seeds[size_t{depth - top} * kBlockThreads] = {a, b, c, d};
      bits = (bits & ~(1U << depth)) | (children[1].bit << depth);
      node = children[0];
      if ((leaf >> (points.levels - 1 - depth)) % 2 == 1) node = children[1];
    }
    if (leaf - points.first_leaf < points.leaves) {
      Block blocks[4];
      select(aes, key, points.levels, node, blocks);
      auto* to = reinterpret_cast<uint4*>(points.to[index / job.subtrees] +
                                          (size_t{leaf - points.first_leaf} * kLeafWords));
#pragma unroll
      for (uint32_t i = 0; i < 4; ++i) {
        const auto [a, b, c, d] = blocks[i].words;
        to[i] = {a, b, c, d};
      }
    }
    if (++leaf - first == 1U << job.subtree_levels) return;
    for (uint32_t rest = leaf; rest % 2 == 0; rest /= 2) --depth;
    const uint4 seed = seeds[size_t{depth - 1 - top} * kBlockThreads];
    node = {{{seed.x, seed.y, seed.z, seed.w}}, (bits >> (depth - 1)) % 2};
  }
}

}  // namespace

// A few keys have smaller subtrees, which repeat more of the walk but keep more threads busy. Even
// the self-test's have two levels, so that it covers the way back up.
void expand_points(const PointKeys& points, cudaStream_t stream) {
  constexpr size_t kEnoughThreads = size_t{1} << 15U;
  if (points.leaves == 0) return;
  uint32_t levels = std::min(points.levels, 2U);
  while (levels < std::min(points.levels, kMostSubtreeLevels) &&
         (points.count * points.leaves) >> (levels + 1) >= kEnoughThreads)
    ++levels;
  const uint32_t subtrees =
      ((points.first_leaf + points.leaves - 1) >> levels) - (points.first_leaf >> levels) + 1;
  launch(expand_points_kernel,
         {divide_up(points.count * subtrees, kBlockThreads), kBlockThreads,
          kAesTableWords + (size_t{4} * levels * kBlockThreads)},
         PointJob{points, levels, subtrees}, stream);
}

}  // namespace blindfetch::gpu
