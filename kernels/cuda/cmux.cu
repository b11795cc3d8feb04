// The CMux gate as one kernel. A block takes one gate, and a prime at a time. The first prime's
// results wait in shared memory for the second's, so only the gate's output reaches global memory.
#include "kernels/cmux.h"
#include "kernels/cuda/block_ntt.cuh"
#include "kernels/cuda/operations.h"

namespace blindfetch::gpu {
namespace {

struct CmuxJob {
  RingView ring;
  CmuxGates gates;
};

// Part 0 of a ciphertext is its mask, and part 1 its body.
__device__ const Polys& part_of(const WordCiphertexts& ciphertexts, uint32_t part) {
  return part == 0 ? ciphertexts.masks : ciphertexts.bodies;
}

// One thread's part of a gate, mod one of the two primes. Products are reduced by Montgomery's
// method, which reads no quotients and so half as much of each factor.
template <uint32_t LogDegree>
class GateResidue {
 public:
  using Ntt = BlockNtt<LogDegree>;
  using Values = Ntt::Values;

  // The transform's own, and then the first prime's mask and body.
  static constexpr size_t kSharedWords = 3 * Ntt::kDegree;

  __device__ GateResidue(const CmuxJob& job, uint32_t index)
      : ring_(job.ring),
        index_(index),
        row_(blockIdx.x / static_cast<uint32_t>(job.gates.to.masks.columns)),
        column_(blockIdx.x % static_cast<uint32_t>(job.gates.to.masks.columns)),
        prime_(ring_.primes[index].value) {}

  // Gives the NTT of the digits of second - first, in arrangement 0 and under four primes.
  __device__ void transform_digits(Values& v, const Polys& first, const Polys& second,
                                   uint32_t base) const {
    const uint32_t* from = first.at(row_, column_);
    const uint32_t* to = second.at(row_, column_);
#pragma unroll
    for (uint32_t i = 0; i < Ntt::kHeld; ++i) {
      const size_t at = Ntt::template index<Ntt::kTop>(i);
      const auto difference = static_cast<int32_t>(__ldg(to + at) - __ldg(from + at));
      const int64_t scaled = int64_t{difference} * static_cast<int32_t>(base);
      v[i] = prime_ + static_cast<uint32_t>((scaled + (int64_t{1} << 31U)) >> 32U);
    }
    Ntt(prime_, ring_.roots(index_)).forward(v);
  }

  // Gives (a * factors.at(row, 0) + b * factors.at(row, 1)) / 2^32, under two primes.
  __device__ void multiply(Values& v, const Values& a, const Values& b,
                           const Polys& factors) const {
    const size_t start = (index_ * Ntt::kDegree) + Ntt::template index<0>(0);
    const auto* by_a = reinterpret_cast<const uint4*>(factors.at(row_, 0) + start);
    const auto* by_b = reinterpret_cast<const uint4*>(factors.at(row_, 1) + start);
    // The prime is 1 mod 2^11, so two of Newton's steps from 1 give -1 / prime mod 2^32.
    const uint32_t inverse = (prime_ - 2) * (2 + (prime_ * (prime_ - 2)));
    const auto combine = [&](uint32_t i, uint32_t x, uint32_t y) {
      const uint64_t sum = (uint64_t{a[i]} * x) + (uint64_t{b[i]} * y);
      const uint32_t multiple = static_cast<uint32_t>(sum) * inverse;
      v[i] = reduce_once(static_cast<uint32_t>((sum + (uint64_t{multiple} * prime_)) >> 32U),
                         2 * prime_);
    };
#pragma unroll
    for (uint32_t i = 0; i < Ntt::kHeld; i += 4) {
      const uint4 x = __ldg(by_a + (i / 4));
      const uint4 y = __ldg(by_b + (i / 4));
      combine(i, x.x, y.x);
      combine(i + 1, x.y, y.y);
      combine(i + 2, x.z, y.z);
      combine(i + 3, x.w, y.w);
    }
  }

  // Takes the result of `multiply` back to coefficients. The first prime keeps them in shared
  // memory, and the second switches modulus and adds `first`. A thread reads only what it kept.
  __device__ void finish(Values& v, uint32_t part, const Polys& to, const Polys& first) const {
    uint32_t* kept = blindfetch_shared_words + ((1 + part) * Ntt::kDegree);
    Ntt(prime_, ring_.inverse_roots(index_)).inverse(v);
    const Prime& prime = ring_.primes[index_];
    const uint32_t scale = 0U - (prime.inverse_degree_quotient * prime_);  // 2^32 / degree
    const uint32_t quotient = prime.quotient_of(scale);
#pragma unroll
    for (uint32_t& value : v) value = multiply_mod(value, scale, quotient, prime_);
    if (index_ == 0) {
#pragma unroll
      for (uint32_t i = 0; i < Ntt::kHeld; ++i) kept[Ntt::template index<Ntt::kTop>(i)] = v[i];
      return;
    }
    const uint64_t fractions[2] = {ring_.primes[0].fraction, prime.fraction};
    const uint32_t* addends = first.at(row_, column_);
    uint32_t* results = to.at(row_, column_);
#pragma unroll
    for (uint32_t i = 0; i < Ntt::kHeld; ++i) {
      const size_t at = Ntt::template index<Ntt::kTop>(i);
      const uint64_t sum = (kept[at] * fractions[0]) + (v[i] * fractions[1]) + (1U << 31U);
      results[at] = __ldg(addends + at) + static_cast<uint32_t>(sum >> 32U);
    }
  }

 private:
  const RingView& ring_;
  uint32_t index_;
  uint32_t row_;
  uint32_t column_;
  uint32_t prime_;
};

template <uint32_t LogDegree>
__global__ void __launch_bounds__(BlockNtt<LogDegree>::kThreads) cmux_kernel(CmuxJob job) {
  using Ntt = BlockNtt<LogDegree>;
  const CmuxGates& gates = job.gates;
  // Unrolled, these loops take twice the registers. Two transforms in the same direction need a
  // barrier between them; see BlockNtt::trade.
#pragma unroll 1
  for (uint32_t index = 0; index < 2; ++index) {
    const GateResidue<LogDegree> residue(job, index);
    typename Ntt::Values mask_digits;
    typename Ntt::Values body_digits = {};
#pragma unroll 1
    for (uint32_t part = 0; part < 2; ++part) {
      // The second turn moves the first one's result to where it belongs.
#pragma unroll
      for (uint32_t i = 0; i < Ntt::kHeld; ++i) mask_digits[i] = body_digits[i];
      residue.transform_digits(body_digits, part_of(gates.first, part), part_of(gates.second, part),
                               part == 0 ? gates.mask_base : gates.body_base);
      __syncthreads();
    }
#pragma unroll 1
    for (uint32_t part = 0; part < 2; ++part) {
      typename Ntt::Values v;
      residue.multiply(v, mask_digits, body_digits,
                       part == 0 ? gates.mask_factors : gates.body_factors);
      residue.finish(v, part, part_of(gates.to, part), part_of(gates.first, part));
      __syncthreads();
    }
  }
}

template <uint32_t LogDegree = kMinLogDegree>
void launch_cmux(const CmuxJob& job, cudaStream_t stream) {
  if (job.ring.log_degree == LogDegree) {
    const Grid grid{job.gates.to.masks.count(), BlockNtt<LogDegree>::kThreads,
                    GateResidue<LogDegree>::kSharedWords};
    launch(cmux_kernel<LogDegree>, grid, job, stream);
  } else if constexpr (size_t{1} << LogDegree < kMaxCmuxDegree) {
    launch_cmux<LogDegree + 1>(job, stream);
  }
}

}  // namespace

void cmux(const RingView& ring, const CmuxGates& gates, cudaStream_t stream) {
  check_cmux(ring, gates);
  launch_cmux({ring, gates}, stream);
}

}  // namespace blindfetch::gpu
