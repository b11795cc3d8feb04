// The inner loops in plain C++, for any processor.
#include <algorithm>

#include "base/bytes.h"
#include "kernels/cpu/isa_kernels.h"
#include "kernels/cpu/vector_kernels.h"
#include "kernels/gf256.h"
#include "kernels/modular.h"

namespace blindfetch::cpu {
namespace {

struct OneLane {
  using Vector = uint32_t;
  using Words = uint32_t __attribute__((vector_size(16)));
  using Wide = uint64_t;
  static constexpr size_t kLanes = 1;
  static constexpr size_t kTileColumns = 2;
  static constexpr size_t kRunLevels = 3;
  static constexpr bool kOneLevelAPass = false;

  static Vector load(const uint32_t* from) { return *from; }
  static Vector widen(const int8_t* from) { return static_cast<uint32_t>(int32_t{*from}); }
  static void store(uint32_t* to, Vector x) { *to = x; }
  static Vector repeat(uint32_t x) { return x; }
  static Vector add(Vector a, Vector b) { return a + b; }
  static Vector subtract(Vector a, Vector b) { return a - b; }
  static Vector multiply(Vector a, Vector b) { return a * b; }
  static Vector reduce_once(Vector x, Vector bound) { return blindfetch::reduce_once(x, bound); }
  static Vector top_bit(Vector x) { return x >> 31U; }

  // There is no odd lane: what is computed for it is never used, and so is optimized away.
  static Vector odd_lanes(Vector x) { return x; }
  template <class Any>
  static Any in_register(Any x) {
    return x;
  }
  static Vector load_odd_lanes(const uint32_t* from) { return odd_lanes(load(from)); }
  static Wide multiply_wide(Vector a, Vector b) { return uint64_t{a} * b; }
  static Wide repeat_wide(uint64_t x) { return x; }
  static Vector high_halves(Wide x) { return static_cast<uint32_t>(x >> 32U); }
  static Vector high_words(Wide even, Wide /*odd*/) { return high_halves(even); }
  static Vector low_words(Wide even, Wide /*odd*/) { return static_cast<uint32_t>(even); }
  static void load_wide(Wide& even, Wide& /*odd*/, const uint64_t* from) { even = *from; }
  static void store_wide(uint64_t* to, Wide even, Wide /*odd*/) { *to = even; }
};

uint32_t read(const uint32_t* words, size_t count) {
  constexpr size_t kChains = 32;
  uint32_t chains[kChains] = {};
  for (size_t i = 0; i < count; i += kChains) {
    for (size_t j = 0; j < kChains; ++j) chains[j] ^= words[i + j];
  }
  uint32_t result = 0;
  for (const uint32_t chain : chains) result ^= chain;
  return result;
}

void split_words(uint32_t* limbs, const uint32_t* words) {
  for (size_t i = 0; i < kBandRows; ++i) limbs[i] = words[i];
}

template <class Sum>
void band_product(const BandProduct<Sum>& product) {
  for (size_t query = 0; query < product.batch; ++query) {
    Sum sums[kPanelColumns] = {};
    for (size_t quad = 0; quad < kBandQuads; ++quad) {
      const uint32_t* words = product.limbs + (query * kBandRows) + (4 * quad);
      const int8_t* bytes = product.band + (quad * kQuadBytes);
      for (size_t column = 0; column < kPanelColumns; ++column) {
        for (size_t row = 0; row < 4; ++row) {
          sums[column] += static_cast<Sum>(int64_t{words[row]} * bytes[(4 * column) + row]);
        }
      }
    }
    for (size_t column = 0; column < kPanelColumns; ++column) {
      product.sums[(query * kPanelColumns) + column] += sums[column];
    }
  }
}

void transpose_block(uint32_t* to, size_t to_stride, const uint32_t* from, size_t from_stride) {
  for (size_t i = 0; i < kBlockWords; ++i) {
    for (size_t j = 0; j < kBlockWords; ++j) to[(j * to_stride) + i] = from[(i * from_stride) + j];
  }
}

void unpack(uint32_t* to, const uint8_t* from, size_t count, FieldFormat format) {
  const uint32_t mask = UINT32_MAX >> (32 - format.bits);
  for (size_t i = 0, bit = 0; i < count; ++i, bit += format.bits) {
    const auto window = static_cast<uint32_t>(load_le<uint64_t>(from + (bit / 8)) >> (bit % 8));
    const uint32_t word = (window & mask) << format.shift;
    to[i] = std::min(word, word - format.modulus);
  }
}

void field_product(const FieldBand& band) {
  uint8_t bytes[kBandBytes];
  const size_t size = band.quads * kQuadBytes;
  std::copy_n(band.terms[0], size, bytes);
  for (size_t term = 1; term < band.term_count; ++term) {
    for (size_t i = 0; i < size; ++i) bytes[i] ^= band.terms[term][i];
  }
  for (size_t query = 0; query < band.batch; ++query) {
    uint8_t sums[kPanelColumns] = {};
    for (size_t row = 0; row < 4 * band.quads; ++row) {
      const uint8_t* table = kNibbleProducts.of[band.factors[(query * kBandRows) + row]];
      const uint8_t* from = bytes + (row / 4 * kQuadBytes) + (row % 4);
      for (size_t c = 0; c < kPanelColumns; ++c) {
        sums[c] ^= static_cast<uint8_t>(table[from[4 * c] % 16] ^ table[16 + (from[4 * c] / 16)]);
      }
    }
    for (size_t i = 0; i < band.output_count; ++i) {
      uint8_t* to = band.outputs[i].sums + (query * band.outputs[i].stride);
      for (size_t c = 0; c < kPanelColumns; ++c) to[c] ^= sums[c];
    }
  }
}

constexpr PolyKernels kPolyKernels = poly_kernels<OneLane>("portable", transpose_block, unpack);

}  // namespace

const PolyKernels& portable_poly_kernels() { return kPolyKernels; }

constinit const NibbleProducts kNibbleProducts = [] {
  NibbleProducts products{};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    for (uint32_t nibble = 0; nibble < 16; ++nibble) {
      products.of[byte][nibble] = gf256::multiply(byte, nibble);
      products.of[byte][16 + nibble] = gf256::multiply(byte, 16 * nibble);
    }
  }
  return products;
}();

const IsaKernels& portable_kernels() {
  static constexpr IsaKernels kKernels = with_shared_kernels<OneLane>(
      {kPolyKernels, read, split_words, band_product<uint32_t>, band_product<int64_t>},
      field_product);
  return kKernels;
}

}  // namespace blindfetch::cpu
