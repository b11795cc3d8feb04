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

// One thread's part of a transform mod one prime. All kThreads threads of a block must make the
// same calls of `trade`, `forward` and `inverse`, and the block needs kDegree words of shared
// memory.
template <uint32_t LogDegree>
class BlockNtt {
 public:
  static constexpr uint32_t kDegree = 1U << LogDegree;
  static constexpr uint32_t kHeld = 16;
  static constexpr uint32_t kThreads = kDegree / kHeld;
  static constexpr uint32_t kTop = LogDegree - 4;
  using Values = uint32_t[kHeld];

  // `roots` is a RingView table, forward or inverse. The prime is doubled by a rotation: ptxas
  // would repeat a shift at each use, and lose its three-input sums and its fused minimum.
  __device__ BlockNtt(uint32_t prime, const uint32_t* roots)
      : prime_(prime), twice_((prime << 1U) | (prime >> 31U)), roots_(roots) {}

  // Returns the index in the polynomial of this thread's value `held`, in arrangement `Low`. It is
  // a sum, so that a thread's sixteen addresses are one register and constant offsets.
  template <uint32_t Low>
  __device__ static size_t index(uint32_t held) {
    return size_t{first<Low>()} + (held << Low);
  }

  // Moves the block's values from arrangement `From` to `To`. A thread overwrites only the words
  // that it read in its last trade, so one barrier is enough as long as each trade starts from the
  // arrangement in which the last one ended.
  template <uint32_t From, uint32_t To>
  __device__ static void trade(Values& v) {
#pragma unroll
    for (uint32_t i = 0; i < kHeld; ++i) shared_word<From>(i) = v[i];
    __syncthreads();
#pragma unroll
    for (uint32_t i = 0; i < kHeld; ++i) v[i] = shared_word<To>(i);
  }

  // Reduces a value from [0, 4 * prime) to [0, prime).
  __device__ uint32_t reduced(uint32_t x) const {
    return reduce_once(reduce_once(x, twice_), prime_);
  }

  // Runs the forward transform, from arrangement kTop to arrangement 0. Values come in and go out
  // below 4 * prime.
  template <uint32_t Low = kTop, uint32_t Levels = 4>
  __device__ void forward(Values& v) const {
#pragma unroll
    for (uint32_t done = 0; done < Levels; ++done) {
      level<Low>(v, Levels - 1 - done,
                 [&](uint32_t& a, uint32_t& b, uint32_t root, uint32_t quotient) {
                   const uint32_t kept = reduce_once(a, twice_);
                   const uint32_t twisted = multiply_lazy(b, root, quotient, prime_);
                   a = kept + twisted;
                   b = kept + twice_ - twisted;
                 });
    }
    if constexpr (Low > 0) {
      constexpr uint32_t kNext = Low > 4 ? Low - 4 : 0;
      trade<Low, kNext>(v);
      forward<kNext, Low - kNext>(v);
    }
  }

  // Runs the inverse transform, from arrangement 0 to arrangement kTop, without dividing by the
  // degree. Values come in and go out below 2 * prime.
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
        const uint32_t difference = a + twice_ - b;
        a = reduce_once(a + b, twice_);
        b = multiply_lazy(difference, root, quotient, prime_);
      });
    }
  }

 private:
  template <uint32_t Low>
  __device__ static uint32_t first() {
    if constexpr (Low == kTop) return threadIdx.x;
    return ((threadIdx.x >> Low) << (Low + 4)) | (threadIdx.x & ((1U << Low) - 1));
  }

  // In every arrangement the five index bits that vary across a warp map one to one onto the
  // banks, so no access conflicts.
  __device__ static constexpr uint32_t swizzle(uint32_t index) {
    return index ^ ((index >> 4U) & 31U);
  }

  // The swizzle is linear, and above the banks' bits the two parts have no bit in common.
  template <uint32_t Low>
  __device__ static uint32_t& shared_word(uint32_t held) {
    const uint32_t step = swizzle(held << Low);
    const uint32_t offset = (4 * swizzle(first<Low>())) ^ (4 * (step % 32));
    return reinterpret_cast<uint32_t*>(reinterpret_cast<char*>(blindfetch_shared_words) +
                                       offset)[step / 32 * 32];
  }

  // A level's roots lie together, at a multiple of their number.
  __device__ static void load_roots(uint32_t (&to)[kHeld / 2], const uint32_t* from,
                                    uint32_t count) {
    if (count == 1) {
      to[0] = __ldg(from);
    } else if (count == 2) {
      const uint2 two = __ldg(reinterpret_cast<const uint2*>(from));
      to[0] = two.x;
      to[1] = two.y;
    }
#pragma unroll
    for (uint32_t i = 0; i + 4 <= count; i += 4) {
      const uint4 four = __ldg(reinterpret_cast<const uint4*>(from + i));
      to[i] = four.x;
      to[i + 1] = four.y;
      to[i + 2] = four.z;
      to[i + 3] = four.w;
    }
  }

  // The eight butterflies between values that differ in `bit` of their place in the thread.
  template <uint32_t Low, class Butterfly>
  __device__ void level(Values& v, uint32_t bit, Butterfly butterfly) const {
    const uint32_t block = Low == kTop ? 0 : first<Low>() >> (Low + bit + 1);
    const uint32_t* from = roots_ + (kDegree >> (Low + bit + 1)) + block;
    uint32_t roots[kHeld / 2];
    uint32_t quotients[kHeld / 2];
    load_roots(roots, from, kHeld >> (bit + 1));
    load_roots(quotients, from + kDegree, kHeld >> (bit + 1));
#pragma unroll
    for (uint32_t i = 0; i < kHeld; ++i) {
      if ((i & (1U << bit)) != 0) continue;
      butterfly(v[i], v[i | (1U << bit)], roots[i >> (bit + 1)], quotients[i >> (bit + 1)]);
    }
  }

  uint32_t prime_;
  uint32_t twice_;
  const uint32_t* roots_;
};

}  // namespace blindfetch::gpu
