// The inner loops for AVX2.
//
// Its byte multiply saturates, so the word product widens the matrix to 16 bits and splits each
// word into two signed 16-bit limbs.
#include <immintrin.h>

#include "kernels/cpu/isa_kernels.h"
#include "kernels/cpu/vector_kernels.h"

namespace blindfetch::cpu {
namespace {

struct Avx2 {
  using Vector = __m256i;
  using Words = uint32_t __attribute__((vector_size(sizeof(Vector))));
  using Wide = uint64_t __attribute__((vector_size(sizeof(Vector))));
  static constexpr size_t kLanes = 8;
  static constexpr size_t kTileColumns = 2;  // of the ring product: 8 sums in 16 registers
  static constexpr size_t kRunLevels = 3;

  static Vector load(const void* from) {
    return _mm256_loadu_si256(static_cast<const Vector*>(from));
  }
  static Vector widen(const void* from) {
    return _mm256_cvtepi8_epi32(_mm_loadl_epi64(static_cast<const __m128i*>(from)));
  }
  static void store(void* to, Vector x) { _mm256_storeu_si256(static_cast<Vector*>(to), x); }
  static Vector repeat(uint32_t x) { return _mm256_set1_epi32(static_cast<int>(x)); }
  static Vector add(Vector a, Vector b) { return _mm256_add_epi32(a, b); }
  static Vector subtract(Vector a, Vector b) { return _mm256_sub_epi32(a, b); }
  static Vector multiply(Vector a, Vector b) { return _mm256_mullo_epi32(a, b); }
  static Vector reduce_once(Vector x, Vector bound) {
    return _mm256_min_epu32(x, subtract(x, bound));
  }
  static Vector top_bit(Vector x) { return Vector(Words(x) >> 31U); }
  static Vector pick(Vector x, Vector lanes) { return _mm256_permutevar8x32_epi32(x, lanes); }
  static Vector odd_lanes(Vector x) { return _mm256_shuffle_epi32(x, 0xF5); }

  static Wide multiply_wide(Vector a, Vector b) { return Wide(_mm256_mul_epu32(a, b)); }
  static Wide repeat_wide(uint64_t x) { return Wide{} + x; }
  static Vector high_halves(Wide x) { return odd_lanes(Vector(x)); }
  static Vector high_words(Wide even, Wide odd) {
    return _mm256_blend_epi32(high_halves(even), Vector(odd), 0xAA);
  }
  static Vector low_words(Wide even, Wide odd) {
    return _mm256_blend_epi32(Vector(even), Vector(odd << 32U), 0xAA);
  }
  static void load_wide(Wide& even, Wide& odd, const uint64_t* from) {
    even = Wide(load(from));
    odd = Wide(load(from + (kLanes / 2)));
  }
  static void store_wide(uint64_t* to, Wide even, Wide odd) {
    store(to, Vector(even));
    store(to + (kLanes / 2), Vector(odd));
  }

  // The first zip gives each 128-bit half its own eight values; the later ones stay within halves.
  static void swap_halves(Vector& a, Vector& b) {
    const Vector low = _mm256_permute2x128_si256(a, b, 0x20);
    b = _mm256_permute2x128_si256(a, b, 0x31);
    a = low;
  }
  template <size_t Count>
  static void zip(Vector& a, Vector& b) {
    if constexpr (Count == 2) {
      swap_halves(a, b);
    } else {
      const Vector low = _mm256_unpacklo_epi32(a, b);
      b = _mm256_unpackhi_epi32(a, b);
      a = low;
    }
  }
  template <size_t Count>
  static void unzip(Vector& a, Vector& b) {
    if constexpr (Count == 2) {
      swap_halves(a, b);
    } else {
      const __m256 x = _mm256_castsi256_ps(a);
      const __m256 y = _mm256_castsi256_ps(b);
      a = _mm256_castps_si256(_mm256_shuffle_ps(x, y, 0x88));
      b = _mm256_castps_si256(_mm256_shuffle_ps(x, y, 0xDD));
    }
  }
  static void zip_end(Vector& a, Vector& b) {
    zip<kLanes>(a, b);
    swap_halves(a, b);
  }
  static void unzip_end(Vector& a, Vector& b) {
    swap_halves(a, b);
    unzip<kLanes>(a, b);
  }
  template <size_t Count>
  static Vector roots(const uint32_t* from) {
    if constexpr (Count == 2) {
      return _mm256_blend_epi32(repeat(from[0]), repeat(from[1]), 0xF0);
    } else if constexpr (Count == 4) {
      const auto pair = [](const void* at) {
        return _mm256_broadcastq_epi64(_mm_loadl_epi64(static_cast<const __m128i*>(at)));
      };
      return _mm256_blend_epi32(pair(from), pair(from + 2), 0xF0);
    } else {
      return load(from);
    }
  }
  template <size_t Count>
  static Vector odd_roots(const uint32_t* from) {
    return odd_lanes(roots<Count>(from));
  }
};

using Vector = Avx2::Vector;
constexpr size_t kQuadVectors = kQuadBytes / sizeof(Vector);

uint32_t read(const uint32_t* words, size_t count) {
  Vector chains[4] = {};
  for (size_t i = 0; i < count; i += 32) {
#pragma GCC unroll 4
    for (size_t j = 0; j < 4; ++j) chains[j] ^= Avx2::load(words + i + (8 * j));
  }
  uint32_t lanes[8];
  Avx2::store(lanes, chains[0] ^ chains[1] ^ chains[2] ^ chains[3]);
  uint32_t result = 0;
  for (const uint32_t lane : lanes) result ^= lane;
  return result;
}

// A quad's words become: the low limbs of rows 0 and 2, of rows 1 and 3, then the high limbs alike.
void split_words(uint32_t* limbs, const uint32_t* words) {
  const Vector order = _mm256_broadcastsi128_si256(
      _mm_setr_epi8(0, 1, 8, 9, 4, 5, 12, 13, 2, 3, 10, 11, 6, 7, 14, 15));
  const Vector half = Avx2::repeat(0x8000);
  for (size_t i = 0; i < kBandRows; i += 8) {
    const Vector balanced = Avx2::add(Avx2::load(words + i), half) ^ half;
    Avx2::store(limbs + i, _mm256_shuffle_epi8(balanced, order));
  }
}

Vector even_rows(Vector bytes) { return _mm256_maddubs_epi16(_mm256_set1_epi16(1), bytes); }
Vector odd_rows(Vector bytes) { return _mm256_srai_epi16(bytes, 8); }

// Keeps the compiler from regrouping a chain of sums, which would spill them.
void pin(Vector& x) { asm("" : "+x"(x)); }

// Does what `pin` does, and also keeps the compiler from starting later loads before this sum,
// which would spill the sums too.
void fence(Vector& x) { asm volatile("" : "+x"(x) : : "memory"); }

// Multiplies one query by `Quads` quads, widening them as it goes, and prefetches `Ahead` bytes on.
template <size_t Quads, size_t Ahead>
void stream_quads(const int8_t* band, const uint32_t* limbs, uint32_t* sums) {
  Vector totals[kQuadVectors];
#pragma GCC unroll 8
  for (size_t i = 0; i < kQuadVectors; ++i) totals[i] = Avx2::load(sums + (8 * i));
#pragma GCC unroll 1
  for (size_t quad = 0; quad < Quads; ++quad, band += kQuadBytes, limbs += 4) {
    const Vector low_even = Avx2::repeat(limbs[0]);
    const Vector low_odd = Avx2::repeat(limbs[1]);
    const Vector high_even = Avx2::repeat(limbs[2]);
    const Vector high_odd = Avx2::repeat(limbs[3]);
#pragma GCC unroll 8
    for (size_t i = 0; i < kQuadVectors; ++i) {
      if (i % 2 == 0) __builtin_prefetch(band + Ahead + (32 * i));
      const Vector bytes = Avx2::load(band + (32 * i));
      const Vector even = even_rows(bytes);
      const Vector odd = odd_rows(bytes);
      const Vector low =
          Avx2::add(_mm256_madd_epi16(even, low_even), _mm256_madd_epi16(odd, low_odd));
      const Vector high =
          Avx2::add(_mm256_madd_epi16(even, high_even), _mm256_madd_epi16(odd, high_odd));
      totals[i] = Avx2::add(totals[i], Avx2::add(low, _mm256_slli_epi32(high, 16)));
      fence(totals[i]);
    }
  }
#pragma GCC unroll 8
  for (size_t i = 0; i < kQuadVectors; ++i) Avx2::store(sums + (8 * i), totals[i]);
}

void add_limb_sums(uint32_t* sums, Vector low, Vector high) {
  Avx2::store(sums, Avx2::add(Avx2::load(sums), Avx2::add(low, _mm256_slli_epi32(high, 16))));
}

// A band's limb sums are exact: 256 rows of 2^15 * 2^7 stay within 2^30.
void add_limb_sums(int64_t* sums, Vector low, Vector high) {
  const auto add_half = [](int64_t* to, __m128i low_half, __m128i high_half) {
    Avx2::store(to, Avx2::load(to) + _mm256_cvtepi32_epi64(low_half) +
                        _mm256_slli_epi64(_mm256_cvtepi32_epi64(high_half), 16));
  };
  add_half(sums, _mm256_castsi256_si128(low), _mm256_castsi256_si128(high));
  add_half(sums + 4, _mm256_extracti128_si256(low, 1), _mm256_extracti128_si256(high, 1));
}

// Widens half the columns once, then runs every query over them.
template <class Sum>
void batch_band(const BandProduct<Sum>& product) {
  constexpr size_t kWidth = kQuadVectors / 2;
  const size_t lines = kBandBytes / 64;
  const size_t lines_a_turn = (lines + (2 * product.batch) - 1) / (2 * product.batch);
  size_t fetched = 0;
  Vector wide[2 * kBandQuads][kWidth];
  for (size_t half = 0; half < 2; ++half) {
    for (size_t quad = 0; quad < kBandQuads; ++quad) {
#pragma GCC unroll 4
      for (size_t i = 0; i < kWidth; ++i) {
        const Vector bytes =
            Avx2::load(product.band + (quad * kQuadBytes) + (32 * ((half * kWidth) + i)));
        wide[2 * quad][i] = even_rows(bytes);
        wide[(2 * quad) + 1][i] = odd_rows(bytes);
      }
    }
    for (size_t query = 0; query < product.batch; ++query) {
      for (size_t i = 0; i < lines_a_turn && fetched < lines; ++i, ++fetched) {
        __builtin_prefetch(product.next_band + (64 * fetched), 0, 2);
      }
      const uint32_t* limbs = product.limbs + (query * kBandRows);
      Vector low[kWidth] = {};
      Vector high[kWidth] = {};
#pragma GCC unroll 4
      for (size_t step = 0; step < 2 * kBandQuads; ++step) {
        const Vector low_limbs = Avx2::repeat(limbs[(4 * (step / 2)) + (step % 2)]);
        const Vector high_limbs = Avx2::repeat(limbs[(4 * (step / 2)) + (step % 2) + 2]);
#pragma GCC unroll 4
        for (size_t i = 0; i < kWidth; ++i) {
          Vector values = wide[step][i];
          pin(values);
          low[i] = Avx2::add(low[i], _mm256_madd_epi16(values, low_limbs));
          high[i] = Avx2::add(high[i], _mm256_madd_epi16(values, high_limbs));
          pin(low[i]);
          pin(high[i]);
        }
      }
      Sum* sums = product.sums + (query * kPanelColumns) + (half * kPanelColumns / 2);
#pragma GCC unroll 4
      for (size_t i = 0; i < kWidth; ++i) add_limb_sums(sums + (8 * i), low[i], high[i]);
    }
  }
}

void word_product(const BandProduct<uint32_t>& product) {
  if (product.batch > 2) {
    batch_band(product);
    return;
  }
  for (size_t query = 0; query < product.batch; ++query) {
    stream_quads<kBandQuads, kPrefetchBytes>(product.band, product.limbs + (query * kBandRows),
                                             product.sums + (query * kPanelColumns));
  }
}

[[gnu::flatten]] void word_product_of_pair(const BandPair& pair) {
  constexpr size_t kTurn = 4;  // in quads
  for (size_t quad = 0; quad < kBandQuads; quad += kTurn) {
    for (size_t i = 0; i < 2; ++i) {
      stream_quads<kTurn, kPrefetchBytes / 2>(pair.bands[i] + (quad * kQuadBytes),
                                              pair.limbs + (4 * quad), pair.sums[i]);
    }
  }
}

void transpose_block(uint32_t* to, size_t to_stride, const uint32_t* from, size_t from_stride) {
  for (size_t corner = 0; corner < 4; ++corner) {
    const size_t row = 8 * (corner % 2);
    const size_t column = 8 * (corner / 2);
    Vector v[8];
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; ++i) v[i] = Avx2::load(from + ((row + i) * from_stride) + column);
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; ++i) Avx2::swap_halves(v[i], v[i + 4]);
#pragma GCC unroll 2
    for (size_t i = 0; i < 8; i += 4) {
      Avx2::zip<8>(v[i], v[i + 2]);
      Avx2::zip<8>(v[i + 1], v[i + 3]);
      Avx2::zip<8>(v[i], v[i + 1]);
      Avx2::zip<8>(v[i + 2], v[i + 3]);
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; ++i) Avx2::store(to + ((column + i) * to_stride) + row, v[i]);
  }
}

constexpr PolyKernels kPolyKernels =
    poly_kernels<Avx2>("avx2", transpose_block, unpack_vectors<Avx2>);

}  // namespace

const PolyKernels& avx2_poly_kernels() { return kPolyKernels; }

const IsaKernels& avx2_kernels() {
  static constexpr IsaKernels kKernels =
      with_shared_kernels<Avx2>({.poly = kPolyKernels,
                                 .read = read,
                                 .split_words = split_words,
                                 .word_product = word_product,
                                 .exact_word_product = batch_band<int64_t>,
                                 .word_product_of_pair = word_product_of_pair},
                                avx2_field_product);
  return kKernels;
}

}  // namespace blindfetch::cpu
