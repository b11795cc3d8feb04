// One NTT by one thread block.
//
// A thread holds 16 values in registers and runs up to four levels on them; between those rounds
// the block trades values through shared memory. In arrangement `Low`, a thread's values differ in
// bits Low to Low + 3 of their index. Arrangement kTop makes global accesses coalesce, and
// arrangement 0 gives each thread 16 neighbours.
#pragma once

#include "kernels/cuda/launch.cuh"
#include "kernels/modular.h"

namespace blindfetch::gpu {

template <uint32_t LogDegree>
class BlockNtt {
 public:
  static constexpr uint32_t kDegree = 1U << LogDegree;
  static constexpr uint32_t kHeld = 16;
  static constexpr uint32_t kThreads = kDegree / kHeld;
  static constexpr uint32_t kTop = LogDegree - 4;
  using Values = uint32_t[kHeld];

  // `roots` is a RingView table, forward or inverse.
  __device__ BlockNtt(uint32_t prime, const uint32_t* roots) : prime_(prime), roots_(roots) {}

  template <uint32_t Low>
  __device__ static uint32_t index(uint32_t held) {
    return ((threadIdx.x >> Low) << (Low + 4)) | (held << Low) | (threadIdx.x & ((1U << Low) - 1));
  }

  // A thread overwrites only the words that it read in its last trade, so one barrier is enough
  // as long as each trade starts from the arrangement in which the last one ended.
  template <uint32_t From, uint32_t To>
  __device__ static void trade(Values& v) {
#pragma unroll
    for (uint32_t i = 0; i < kHeld; ++i) blindfetch_shared_words[swizzle(index<From>(i))] = v[i];
    __syncthreads();
#pragma unroll
    for (uint32_t i = 0; i < kHeld; ++i) v[i] = blindfetch_shared_words[swizzle(index<To>(i))];
  }

  // From arrangement kTop to arrangement 0. Values come in and go out under four primes.
  template <uint32_t Low = kTop, uint32_t Levels = 4>
  __device__ void forward(Values& v) const {
#pragma unroll
    for (uint32_t done = 0; done < Levels; ++done) {
      level<Low>(v, Levels - 1 - done,
                 [&](uint32_t& a, uint32_t& b, uint32_t root, uint32_t quotient) {
                   const uint32_t kept = reduce_once(a, 2 * prime_);
                   const uint32_t twisted = multiply_lazy(b, root, quotient, prime_);
                   a = kept + twisted;
                   b = kept + (2 * prime_) - twisted;
                 });
    }
    if constexpr (Low > 0) {
      constexpr uint32_t kNext = Low > 4 ? Low - 4 : 0;
      trade<Low, kNext>(v);
      forward<kNext, Low - kNext>(v);
    }
  }

  // From arrangement 0 to arrangement kTop, not yet divided by the degree. Values come in and go
  // out under two primes.
  template <uint32_t Low = kTop, uint32_t Levels = 4>
  __device__ void inverse(Values& v) const {
    if constexpr (Low > 0) {
      constexpr uint32_t kEarlier = Low > 4 ? Low - 4 : 0;
      inverse<kEarlier, Low - kEarlier>(v);
      trade<kEarlier, Low>(v);
    }
#pragma unroll
    for (uint32_t bit = 0; bit < Levels; ++bit) {
      level<Low>(v, bit, [&](uint32_t& a, uint32_t& b, uint32_t root, uint32_t quotient) {
        const uint32_t difference = a + (2 * prime_) - b;
        a = reduce_once(a + b, 2 * prime_);
        b = multiply_lazy(difference, root, quotient, prime_);
      });
    }
  }

 private:
  // In every arrangement the five index bits that vary across a warp map one to one onto the
  // banks, so no access conflicts.
  __device__ static uint32_t swizzle(uint32_t index) { return index ^ ((index >> 4U) & 31U); }

  // The eight butterflies between values that differ in `bit` of their place in the thread.
  template <uint32_t Low, class Butterfly>
  __device__ void level(Values& v, uint32_t bit, Butterfly butterfly) const {
    const uint32_t* roots = roots_ + ((kDegree + index<Low>(0)) >> (Low + bit + 1));
#pragma unroll
    for (uint32_t i = 0; i < kHeld; ++i) {
      if ((i & (1U << bit)) != 0) continue;
      const uint32_t block = i >> (bit + 1);
      butterfly(v[i], v[i | (1U << bit)], __ldg(roots + block), __ldg(roots + kDegree + block));
    }
  }

  uint32_t prime_;
  const uint32_t* roots_;
};

}  // namespace blindfetch::gpu
