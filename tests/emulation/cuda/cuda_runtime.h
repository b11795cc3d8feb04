// Stands in for the CUDA runtime, so that the .cu files compile as C++ and run on the CPU.
// Types and signatures are the toolkit's own.
//
// It is stricter than a GPU. Copies and kernels run only when the host waits for them or for work
// that is ordered after them. Fresh memory holds garbage, as does the target of a pinned copy from
// when it could have begun until then. Copies and memsets of two streams fail if they race. The
// host or another GPU faults if it touches a GPU's memory.
#pragma once

#include <cuda_runtime_api.h>
#include <thrust/system/cpp/execution_policy.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "tests/emulation/cuda/control.h"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
#undef __shared__
#undef __launch_bounds__
#define __shared__ thread_local
#define __launch_bounds__(...)

extern constinit thread_local uint3 threadIdx, blockIdx, gridDim;

void __syncthreads();
uint32_t __shfl_xor_sync(uint32_t mask, uint32_t value, int lanes);
inline uint32_t __shfl_sync(uint32_t mask, uint32_t value, int lane, uint32_t width = 32) {
  return __shfl_xor_sync(mask, value, lane ^ static_cast<int>(threadIdx.x % width));
}

template <class Item>
Item __ldg(const Item* from) {
  return *from;
}
inline int __popc(uint32_t word) { return std::popcount(word); }
inline void atomicXor(uint32_t* word, uint32_t value) { *word ^= value; }
inline void atomicOr(uint32_t* word, uint32_t value) { *word |= value; }

namespace blindfetch::emulation {

void enqueue(cudaStream_t stream, std::function<void()> work);
// Only such work takes time between events. If the stream's next call records a timing event,
// `stand_in` runs in place of `work`.
void enqueue_product(cudaStream_t stream, float milliseconds, std::function<void()> work,
                     std::function<void()> stand_in);
bool is_device_memory(const void* start, size_t bytes);
// mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc
void mma_and_popcount(uint32_t (&counts)[4], uint4 a, uint2 b);
// cp.async, with commit_group and wait_group. The target holds garbage until the thread has waited.
void start_copy(uint4* to, const uint4* from);
void end_copy_group();
void wait_for_copy_groups(size_t pending);
cudaError_t allow_shared_bytes(const void* kernel, int bytes);
cudaError_t enqueue_kernel(const cudaLaunchConfig_t& config, const void* kernel,
                           std::function<void()> thread);

// `run` takes an execution policy: here, Thrust's CPP system.
template <class Run>
void enqueue_thrust(cudaStream_t stream, const Run& run) {
  enqueue(stream, [run] { run(thrust::cpp::par); });
}

}  // namespace blindfetch::emulation

template <class Job>
cudaError_t cudaFuncSetAttribute(void (*kernel)(Job), cudaFuncAttribute /*attribute*/, int bytes) {
  return blindfetch::emulation::allow_shared_bytes(reinterpret_cast<const void*>(kernel), bytes);
}

template <class Job>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Job),
                               const Job& job) {
  static_assert(std::is_trivially_copyable_v<Job> && sizeof(Job) <= 4096);
  return blindfetch::emulation::enqueue_kernel(*config, reinterpret_cast<const void*>(kernel),
                                               [kernel, job] { kernel(job); });
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
