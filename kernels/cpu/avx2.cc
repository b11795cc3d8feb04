// The inner loops for AVX2, but for its word and field products.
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
  static constexpr bool kOneLevelAPass = true;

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

  // This shuffle is done by the load itself. A compiler would share the load, and use a port.
  static Vector load_odd_lanes(const uint32_t* from) {
    Vector x;
    asm volatile("vmovshdup %1, %0" : "=x"(x) : "m"(*reinterpret_cast<const __m256i_u*>(from)));
    return x;
  }

  // Keeps the compiler from loading a value again for each use, and from regrouping sums.
  template <class Any>
  static Any in_register(Any x) {
    asm volatile("" : "+x"(x));
    return x;
  }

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
                                 .split_words = avx2_split_words,
                                 .word_product = avx2_word_product,
                                 .exact_word_product = avx2_exact_word_product,
                                 .word_product_of_pair = avx2_word_product_of_pair,
                                 .split_for_strassen = avx2_split_for_strassen,
                                 .strassen_products = avx2_strassen_products,
                                 .combine_products = avx2_combine_products},
                                avx2_field_product);
  return kKernels;
}

}  // namespace blindfetch::cpu
