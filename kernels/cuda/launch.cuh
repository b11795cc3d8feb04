// The two ways that work reaches the GPU: a kernel of ours, or an element-wise step under Thrust.
#pragma once

#include <cuda_runtime.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/system_error.h>

#ifdef __CUDACC__
#include <thrust/system/cuda/execution_policy.h>
#endif

#include <climits>

#include "base/error.h"
#include "kernels/cuda/resources.h"

// Every kernel's shared memory. Its size is given at launch.
alignas(16) extern __shared__ uint32_t blindfetch_shared_words[];

namespace blindfetch::gpu {

// The threads of a warp.
inline constexpr uint32_t kWarp = 32;

inline constexpr uint32_t kBlockThreads = 256;

// The size of a launch: its blocks, and each block's threads and words of shared memory.
struct Grid {
  size_t blocks;
  uint32_t threads = kBlockThreads;
  size_t shared_words = 0;
};

// Queues kernel(job) on a stream, without waiting. A grid of no blocks does nothing. Throws a
// kDevice Error if the launch fails.
template <class Job>
void launch(void (*kernel)(Job), const Grid& grid, const Job& job, cudaStream_t stream) {
  if (grid.blocks == 0) return;
  if (grid.blocks > INT_MAX) fail(ErrorKind::kDevice, "a kernel needs ", grid.blocks, " blocks");
  const size_t shared_bytes = grid.shared_words * sizeof(uint32_t);
  if (shared_bytes > size_t{48} * 1024) {
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               static_cast<int>(shared_bytes)),
          "reserve shared memory");
  }
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(grid.blocks));
  config.blockDim = dim3(grid.threads);
  config.dynamicSmemBytes = shared_bytes;
  config.stream = stream;
  check(cudaLaunchKernelEx(&config, kernel, job), "launch a kernel");
}

// Calls step(index) on the GPU for each index below `count`, without waiting.
template <class Step>
void for_each_index(size_t count, const Step& step, cudaStream_t stream) {
  const auto run = [count, step](const auto& policy) {
    thrust::for_each_n(policy, thrust::counting_iterator<size_t>(0), count, step);
  };
  try {
#ifdef __CUDACC__
    run(thrust::cuda::par_nosync.on(stream));
#else
    emulation::enqueue_thrust(stream, run);
#endif
  } catch (const thrust::system_error& error) {
    fail(ErrorKind::kDevice, "CUDA failed in an element-wise step: ", error.what());
  }
}

}  // namespace blindfetch::gpu
