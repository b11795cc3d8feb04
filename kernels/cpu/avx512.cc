// The inner loops for AVX-512 with VNNI. The word product takes a word as four unsigned bytes.
#include <immintrin.h>

#include "kernels/cpu/avx512_vector.h"
#include "kernels/cpu/isa_kernels.h"
#include "kernels/cpu/vector_kernels.h"

namespace blindfetch::cpu {
namespace {

using Vector = Avx512::Vector;
constexpr size_t kQuadVectors = kQuadBytes / sizeof(Vector);

uint32_t read(const uint32_t* words, size_t count) {
  Vector chains[4] = {};
  for (size_t i = 0; i < count; i += 64) {
#pragma GCC unroll 4
    for (size_t j = 0; j < 4; ++j) chains[j] ^= Avx512::load(words + i + (16 * j));
  }
  uint32_t lanes[16];
  Avx512::store(lanes, chains[0] ^ chains[1] ^ chains[2] ^ chains[3]);
  uint32_t result = 0;
  for (const uint32_t lane : lanes) result ^= lane;
  return result;
}

// Word p of a quad becomes byte p of each of its four rows.
void split_words(uint32_t* limbs, const uint32_t* words) {
  const Vector order = _mm512_set4_epi32(0x0F0B0703, 0x0E0A0602, 0x0D090501, 0x0C080400);
  for (size_t i = 0; i < kBandRows; i += 16) {
    Avx512::store(limbs + i, _mm512_shuffle_epi8(Avx512::load(words + i), order));
  }
}

// The type that the dot product has inside the compiler. Sums held as plain vectors are copied
// twice round every instruction by GCC 12.
using LimbSums = int32_t __attribute__((vector_size(sizeof(Vector))));

Vector as_vector(LimbSums sums) { return reinterpret_cast<Vector>(sums); }

// Horner's rule over the four limb sums of sixteen columns.
void add_limb_sums(uint32_t* sums, const LimbSums (&limbs)[4]) {
  Vector total = as_vector(limbs[3]);
#pragma GCC unroll 3
  for (size_t p = 3; p > 0; --p) {
    total = Avx512::add(_mm512_slli_epi32(total, 8), as_vector(limbs[p - 1]));
  }
  Avx512::store(sums, Avx512::add(Avx512::load(sums), total));
}

void add_limb_sums(int64_t* sums, const LimbSums (&limbs)[4]) {
  Vector first = {};
  Vector second = {};
#pragma GCC unroll 4
  for (size_t p = 4; p > 0; --p) {
    first = _mm512_slli_epi64(first, 8) +
            _mm512_cvtepi32_epi64(_mm512_extracti64x4_epi64(as_vector(limbs[p - 1]), 0));
    second = _mm512_slli_epi64(second, 8) +
             _mm512_cvtepi32_epi64(_mm512_extracti64x4_epi64(as_vector(limbs[p - 1]), 1));
  }
  Avx512::store(sums, Avx512::load(sums) + first);
  Avx512::store(sums + 8, Avx512::load(sums + 8) + second);
}

// One query over one band, in sixteen independent chains of dot products.
template <class Sum, class Prefetch>
void query_band(const int8_t* band, const uint32_t* limbs, Sum* sums, Prefetch prefetch) {
  LimbSums totals[kQuadVectors][4] = {};
  for (size_t quad = 0; quad < kBandQuads; ++quad, band += kQuadBytes, limbs += 4) {
    prefetch(band);
    Vector bytes[kQuadVectors];
#pragma GCC unroll 4
    for (size_t i = 0; i < kQuadVectors; ++i) bytes[i] = Avx512::load(band + (64 * i));
#pragma GCC unroll 4
    for (size_t p = 0; p < 4; ++p) {
      const Vector limb = Avx512::repeat(limbs[p]);
#pragma GCC unroll 4
      for (size_t i = 0; i < kQuadVectors; ++i) {
        totals[i][p] = reinterpret_cast<LimbSums>(
            _mm512_dpbusd_epi32(as_vector(totals[i][p]), limb, bytes[i]));
      }
    }
  }
#pragma GCC unroll 4
  for (size_t i = 0; i < kQuadVectors; ++i) add_limb_sums(sums + (16 * i), totals[i]);
}

template <class Sum>
[[gnu::flatten]] void band_product(const BandProduct<Sum>& product) {
  if (product.batch == 1) {
    query_band(product.band, product.limbs, product.sums,
               [hints = product.prefetches_scan](const int8_t* at) {
                 if (!hints) return;
#pragma GCC unroll 4
                 for (size_t i = 0; i < kQuadVectors; ++i)
                   __builtin_prefetch(at + kPrefetchBytes + (64 * i));
               });
    return;
  }
  // The next band arrives at an even pace while the batch works on this one.
  const int8_t* ahead = product.next_band;
  const size_t pace = product.batch <= kQuadBytes ? kQuadBytes / product.batch : 0;
  for (size_t query = 0; query < product.batch; ++query) {
    query_band(product.band, product.limbs + (query * kBandRows),
               product.sums + (query * kPanelColumns), [&](const int8_t* /*at*/) {
                 __builtin_prefetch(ahead, 0, 2);
                 if (pace > 64) __builtin_prefetch(ahead + 64, 0, 2);
                 ahead += pace;
               });
  }
}

// Four rounds of the perfect shuffle exchange the row and column of every word.
void transpose_block(uint32_t* to, size_t to_stride, const uint32_t* from, size_t from_stride) {
  Vector v[kBlockWords];
#pragma GCC unroll 16
  for (size_t i = 0; i < kBlockWords; ++i) v[i] = Avx512::load(from + (i * from_stride));
#pragma GCC unroll 4
  for (size_t round = 0; round < 4; ++round) {
    const size_t gap = 8U >> round;
#pragma GCC unroll 16
    for (size_t i = 0; i < kBlockWords; ++i) {
      if ((i & gap) == 0) Avx512::zip_end(v[i], v[i | gap]);
    }
  }
#pragma GCC unroll 16
  for (size_t i = 0; i < kBlockWords; ++i) Avx512::store(to + (i * to_stride), v[i]);
}

constexpr PolyKernels kPolyKernels =
    poly_kernels<Avx512>("avx512", transpose_block, unpack_vectors<Avx512>);

}  // namespace

const PolyKernels& avx512_poly_kernels() { return kPolyKernels; }

const IsaKernels& avx512_kernels() {
  static constexpr IsaKernels kKernels = with_shared_kernels<Avx512>(
      {kPolyKernels, read, split_words, band_product<uint32_t>, band_product<int64_t>},
      avx2_field_product);
  return kKernels;
}

}  // namespace blindfetch::cpu
