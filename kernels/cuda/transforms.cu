// The NTT and FMA kernels, and those that fuse them. Each block takes one residue of one
// polynomial.
#include <type_traits>

#include "kernels/cuda/block_ntt.cuh"
#include "kernels/cuda/operations.h"
#include "kernels/cuda/residue.cuh"

namespace blindfetch::gpu {
namespace {

struct TransformJob {
  RingView ring;
  Polys polys;
};

// load(i) gives coefficient i, under four primes, and store(i, value) takes the reduced result.
template <uint32_t LogDegree, class Load, class Store>
__device__ void transform(const RingView& ring, size_t index, Load load, Store store) {
  using Ntt = BlockNtt<LogDegree>;
  const Ntt ntt(ring.primes[index].value, ring.roots(index));
  typename Ntt::Values v;
#pragma unroll
  for (uint32_t i = 0; i < Ntt::kHeld; ++i) v[i] = load(Ntt::template index<Ntt::kTop>(i));
  ntt.forward(v);
  Ntt::template trade<0, Ntt::kTop>(v);
#pragma unroll
  for (uint32_t i = 0; i < Ntt::kHeld; ++i) {
    store(Ntt::template index<Ntt::kTop>(i), ntt.reduced(v[i]));
  }
}

template <uint32_t LogDegree>
__global__ void __launch_bounds__(BlockNtt<LogDegree>::kThreads) ntt_kernel(TransformJob job) {
  const Residue residue(job.ring, job.polys, blockIdx.x);
  uint32_t* x = residue.in(job.polys);
  transform<LogDegree>(
      job.ring, residue.prime, [&](size_t i) { return x[i]; },
      [&](size_t i, uint32_t value) { x[i] = value; });
}

struct LiftJob {
  RingView ring;
  Polys to;
  Polys from;
  uint32_t modulus;
};

template <uint32_t LogDegree>
__global__ void __launch_bounds__(BlockNtt<LogDegree>::kThreads) lift_kernel(LiftJob job) {
  const Residue residue(job.ring, job.to, blockIdx.x);
  const uint32_t prime = job.ring.primes[residue.prime].value;
  const uint32_t* from = job.from.at(residue.row, residue.column);
  uint32_t* to = residue.in(job.to);
  transform<LogDegree>(
      job.ring, residue.prime, [&](size_t i) { return lift_lazy(from[i], job.modulus, prime); },
      [&](size_t i, uint32_t value) { to[i] = value; });
}

struct PlaintextJob {
  RingView ring;
  SegmentMatrix matrix;
  size_t first_row;
  size_t first_column;
  Plaintexts plaintexts;
  Polys shape;
};

template <uint32_t LogDegree>
__global__ void __launch_bounds__(BlockNtt<LogDegree>::kThreads)
    plaintext_kernel(PlaintextJob job) {
  const Residue residue(job.ring, job.shape, blockIdx.x);
  const uint32_t prime = job.ring.primes[residue.prime].value;
  const uint32_t bits = job.plaintexts.bits;
  const auto* words = reinterpret_cast<const uint32_t*>(
      job.plaintexts.at(residue.row, residue.column, job.ring.degree()));
  const auto load = [&](size_t i) {
    const uint32_t first = static_cast<uint32_t>(i) * bits;
    const uint64_t window =
        __ldg(words + (first / 32)) | (uint64_t{__ldg(words + ((first + bits - 1) / 32))} << 32U);
    return lift_lazy(static_cast<uint32_t>(window >> (first % 32)) & ((1U << bits) - 1), 1U << bits,
                     prime);
  };
  transform<LogDegree>(job.ring, residue.prime, load, [&](size_t i, uint32_t value) {
    *job.matrix.word(job.first_row + residue.row, job.first_column + residue.column,
                     residue.start + i) = value;
  });
}

template <uint32_t LogDegree>
__global__ void __launch_bounds__(BlockNtt<LogDegree>::kThreads)
    inverse_ntt_kernel(TransformJob job) {
  using Ntt = BlockNtt<LogDegree>;
  const Residue residue(job.ring, job.polys, blockIdx.x);
  const Prime prime = job.ring.primes[residue.prime];
  uint32_t* x = residue.in(job.polys);
  typename Ntt::Values v;
#pragma unroll
  for (uint32_t i = 0; i < Ntt::kHeld; ++i) v[i] = x[Ntt::template index<Ntt::kTop>(i)];
  Ntt::template trade<Ntt::kTop, 0>(v);
  Ntt(prime.value, job.ring.inverse_roots(residue.prime)).inverse(v);
#pragma unroll
  for (uint32_t i = 0; i < Ntt::kHeld; ++i) {
    x[Ntt::template index<Ntt::kTop>(i)] =
        multiply_mod(v[i], prime.inverse_degree, prime.inverse_degree_quotient, prime.value);
  }
}

// sums + x * factor on four neighbours, for any x.
__device__ uint4 multiply_add(uint4 sums, uint4 x, const uint32_t* factor, size_t poly_words,
                              uint32_t prime) {
  const uint4 values = __ldg(reinterpret_cast<const uint4*>(factor));
  const uint4 quotients = __ldg(reinterpret_cast<const uint4*>(factor + poly_words));
  return {reduce_once(sums.x + multiply_mod(x.x, values.x, quotients.x, prime), prime),
          reduce_once(sums.y + multiply_mod(x.y, values.y, quotients.y, prime), prime),
          reduce_once(sums.z + multiply_mod(x.z, values.z, quotients.z, prime), prime),
          reduce_once(sums.w + multiply_mod(x.w, values.w, quotients.w, prime), prime)};
}

struct MultiplyJob {
  RingView ring;
  Polys to;
  Polys from;
  Polys factors;
  bool add;
};

__global__ void __launch_bounds__(kBlockThreads) multiply_kernel(MultiplyJob job) {
  const Residue residue(job.ring, job.to, blockIdx.x);
  const uint32_t prime = job.ring.primes[residue.prime].value;
  auto* to = reinterpret_cast<uint4*>(residue.in(job.to));
  const auto* from = reinterpret_cast<const uint4*>(residue.in(job.from));
  for (size_t i = threadIdx.x; i < job.ring.degree() / 4; i += kBlockThreads) {
    const uint4 sums = job.add ? to[i] : uint4{};
    to[i] = multiply_add(sums, from[i], residue.in(job.factors) + (4 * i), job.ring.poly_words(),
                         prime);
  }
}

struct ColumnJob {
  RingView ring;
  Polys to;
  ColumnMatrix matrix;
  size_t first_column;
  Polys factors;
  bool add;
};

// The transformed blocks never leave registers: only their sum is written.
template <uint32_t LogDegree>
__global__ void __launch_bounds__(BlockNtt<LogDegree>::kThreads) column_kernel(ColumnJob job) {
  using Ntt = BlockNtt<LogDegree>;
  const Residue residue(job.ring, job.to, blockIdx.x);
  const uint32_t prime = job.ring.primes[residue.prime].value;
  const Ntt transform(prime, job.ring.roots(residue.prime));
  const int8_t* bytes =
      job.matrix.column(job.first_column + (residue.row * job.to.columns) + residue.column);
  const uint32_t* factor = job.factors.data + residue.start + Ntt::template index<0>(0);
  auto* to = reinterpret_cast<uint4*>(residue.in(job.to) + Ntt::template index<0>(0));
  uint4 sums[4];
#pragma unroll
  for (size_t i = 0; i < 4; ++i) sums[i] = job.add ? to[i] : uint4{};
  for (size_t top = 0; top < job.matrix.height; top += Ntt::kDegree) {
    const auto rows = static_cast<uint32_t>(
        job.matrix.height - top < Ntt::kDegree ? job.matrix.height - top : Ntt::kDegree);
    typename Ntt::Values v;
#pragma unroll
    for (uint32_t i = 0; i < Ntt::kHeld; ++i) {
      const size_t row = Ntt::template index<Ntt::kTop>(i);
      v[i] = prime + static_cast<uint32_t>(
                         static_cast<uint32_t>(row) < rows ? int32_t{bytes[top + row]} : 0);
    }
    __syncthreads();  // the last block's trades ended in another arrangement
    transform.forward(v);
#pragma unroll
    for (size_t i = 0; i < 4; ++i) {
      sums[i] = multiply_add(sums[i], {v[4 * i], v[(4 * i) + 1], v[(4 * i) + 2], v[(4 * i) + 3]},
                             factor + (4 * i), job.ring.poly_words(), prime);
    }
    factor += job.factors.column_stride;
  }
#pragma unroll
  for (size_t i = 0; i < 4; ++i) to[i] = sums[i];
}

// Calls visit(log degree as a constant, grid) for a transform of each residue of `polys`.
template <uint32_t LogDegree = kMinLogDegree, class Visit>
void with_degree(const RingView& ring, const Polys& polys, Visit visit) {
  if (ring.log_degree == LogDegree) {
    visit(std::integral_constant<uint32_t, LogDegree>{},
          Grid{polys.count() * ring.prime_count, BlockNtt<LogDegree>::kThreads, ring.degree()});
  } else if constexpr (LogDegree < kMaxLogDegree) {
    with_degree<LogDegree + 1>(ring, polys, visit);
  }
}

}  // namespace

void ntt(const RingView& ring, const Polys& polys, cudaStream_t stream) {
  with_degree(ring, polys, [&](auto log, const Grid& grid) {
    launch(ntt_kernel<decltype(log)::value>, grid, TransformJob{ring, polys}, stream);
  });
}

void inverse_ntt(const RingView& ring, const Polys& polys, cudaStream_t stream) {
  with_degree(ring, polys, [&](auto log, const Grid& grid) {
    launch(inverse_ntt_kernel<decltype(log)::value>, grid, TransformJob{ring, polys}, stream);
  });
}

void lift(const RingView& ring, const Polys& to, const Polys& from, uint32_t modulus,
          cudaStream_t stream) {
  with_degree(ring, to, [&](auto log, const Grid& grid) {
    launch(lift_kernel<decltype(log)::value>, grid, LiftJob{ring, to, from, modulus}, stream);
  });
}

void write_plaintexts(const RingView& ring, const RingMatrix& matrix, size_t first_row,
                      size_t first_column, const Plaintexts& plaintexts, cudaStream_t stream) {
  const Polys shape{nullptr, plaintexts.rows, plaintexts.columns()};
  with_degree(ring, shape, [&](auto log, const Grid& grid) {
    launch(plaintext_kernel<decltype(log)::value>, grid,
           PlaintextJob{ring, {matrix}, first_row, first_column, plaintexts, shape}, stream);
  });
}

void multiply(const RingView& ring, const Polys& to, const Polys& from, const Polys& factors,
              Output output, cudaStream_t stream) {
  launch(multiply_kernel, {to.count() * ring.prime_count},
         MultiplyJob{ring, to, from, factors, output == Output::kAdd}, stream);
}

void column_product(const RingView& ring, const Polys& to, const ByteMatrix& matrix,
                    size_t first_column, const Polys& factors, Output output, cudaStream_t stream) {
  with_degree(ring, to, [&](auto log, const Grid& grid) {
    // Past this, a block has too many threads for each to hold its sums in registers.
    if constexpr (size_t{1} << decltype(log)::value > kMaxColumnDegree) {
      fail(ErrorKind::kDevice, "the column product takes degrees up to ", kMaxColumnDegree);
    } else {
      launch(
          column_kernel<decltype(log)::value>, grid,
          ColumnJob{ring, to, ColumnMatrix(matrix), first_column, factors, output == Output::kAdd},
          stream);
    }
  });
}

}  // namespace blindfetch::gpu
