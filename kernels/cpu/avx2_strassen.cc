// The word product of a large batch for AVX2, by one level of Strassen's algorithm within a band.
// Sums of the matrix fit its widened 16 bits, and sums of words wrap round as the product does, so
// they can be formed before the limbs are split. A second level costs as much as it saves.
#include "kernels/cpu/avx2_limbs.h"
#include "kernels/strassen_signs.h"

namespace blindfetch::cpu {
namespace {

static_assert(kStrassenQueryUnit == 2 && kStrassenLimbWords * 4 == 7 * kBandRows);

// Returns the sum of quarter(i), under signs that are known to the compiler.
template <class Part>
auto signed_sum(const int (&signs)[4], const Part& quarter) {
  decltype(quarter(0)) sum{};
#pragma GCC unroll 4
  for (size_t i = 0; i < 4; ++i) {
    if (signs[i] > 0) sum += quarter(i);
    if (signs[i] < 0) sum -= quarter(i);
  }
  return sum;
}

using Quarter = Shorts[kLimbSteps / 2][kLimbVectors];

template <size_t Product>
void add_quarters(Quarter& to, const int8_t* band) {
#pragma GCC unroll 1
  for (size_t step = 0; step < kLimbSteps / 2; step += 2, band += kQuadBytes) {
#pragma GCC unroll 8
    for (size_t j = 0; j < 2 * kLimbVectors; ++j) {
      to[step + (j % 2)][j / 2] = signed_sum(kStrassenProducts[Product].matrix, [&](size_t i) {
        return widen(band + (i / 2 * kBandBytes / 2), j % 2, (j / 2) + (i % 2 * kLimbVectors));
      });
    }
  }
}

constexpr void (*kAddQuarters[7])(Quarter&, const int8_t*) = {
    add_quarters<0>, add_quarters<1>, add_quarters<2>, add_quarters<3>,
    add_quarters<4>, add_quarters<5>, add_quarters<6>};

}  // namespace

void avx2_split_for_strassen(uint32_t* limbs, const uint32_t* words, size_t batch) {
  constexpr size_t kLength = kBandRows / 2;
  for (const StrassenSigns& signs : kStrassenProducts) {
    for (size_t query = 0; query < batch; query += 2) {
      const uint32_t* pair = words + (query * kBandRows);
      for (size_t at = 0; at < kLength; at += 8, limbs += 8) {
        const Words sum = signed_sum(
            signs.factors, [&](size_t i) { return load_words(pair + (i * kLength) + at); });
        store_words(limbs, limbs_of(sum));
      }
    }
  }
}

[[gnu::flatten]] void avx2_strassen_word_product(const BandProduct<uint32_t>& product) {
  BandPrefetcher prefetcher(product.next_band, 7 * product.batch / 2);
  const uint32_t* limbs = product.limbs;
  Quarter matrix;
  for (size_t k = 0; k < 7; ++k) {
    kAddQuarters[k](matrix, product.band);
    // The two queries of a pair are the halves of the batch, so its sums are the four quarters.
    for (size_t query = 0; query < product.batch; query += 2, limbs += kBandRows / 2) {
      prefetcher.take_turn();
      const LimbSums limb_sums = multiply_steps(matrix, limbs);
      uint32_t* sums = product.sums + (query * kPanelColumns);
#pragma GCC unroll 4
      for (const int sign : kStrassenProducts[k].sums) {
        if (sign > 0) {
#pragma GCC unroll 4
          for (size_t i = 0; i < kLimbVectors; ++i) add_words(sums + (8 * i), limb_sums.total(i));
        } else if (sign < 0) {
#pragma GCC unroll 4
          for (size_t i = 0; i < kLimbVectors; ++i) add_words(sums + (8 * i), -limb_sums.total(i));
        }
        sums += 8 * kLimbVectors;
      }
    }
  }
}

}  // namespace blindfetch::cpu
