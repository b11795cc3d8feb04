// The PTX instructions that CUDA C++ has no function for. The emulator has a twin of each.
#pragma once

#include "kernels/cuda/launch.cuh"

namespace blindfetch::gpu {

// For a warp: counts[16 x 8] += popcount(a[16 x 256 bits] & b[256 bits x 8]). Lane 4g + t has two
// words of a's row g (x and z) and of its row g + 8 (y and w), the same two of b's column g, and
// counts 2t and 2t + 1 of row g and then of row g + 8.
__device__ inline void count_common_bits(uint32_t (&counts)[4], uint4 a, uint2 b) {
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

// Starts a copy from global to shared memory. `to` has any contents until the copy's group is done.
__device__ inline void start_copy(uint4* to, const uint4* from) {
#ifdef __CUDACC__
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
               :
               : "r"(static_cast<uint32_t>(__cvta_generic_to_shared(to))), "l"(from)
               : "memory");
#else
  emulation::start_copy(to, from);
#endif
}

// Makes a group, which may be empty, of the copies that this thread has started since the last.
__device__ inline void end_copy_group() {
#ifdef __CUDACC__
  asm volatile("cp.async.commit_group;" : : : "memory");
#else
  emulation::end_copy_group();
#endif
}

// Waits for all of this thread's groups but the last `Pending`. Other threads see their data only
// after a barrier.
template <int Pending>
__device__ void wait_for_copy_groups() {
#ifdef __CUDACC__
  asm volatile("cp.async.wait_group %0;" : : "n"(Pending) : "memory");
#else
  emulation::wait_for_copy_groups(Pending);
#endif
}

}  // namespace blindfetch::gpu
