// The word product of a large batch for AVX2, by two levels of Strassen's algorithm: 49 products in
// place of 64. Sums of the matrix fit its widened 16 bits, and sums of words wrap round as the
// product does, so they can be formed before the limbs are split.
//
// The first level halves a band's rows, a pair of panels, and each group of four queries. The
// second halves those again.
#include <utility>

#include "kernels/cpu/avx2_limbs.h"
#include "kernels/strassen_signs.h"

namespace blindfetch::cpu {
namespace {

constexpr size_t kLeafRows = kBandRows / 4;
constexpr size_t kLeafColumns = kPanelColumns / 2;

static_assert(kLeafRows == 2 * kRunSteps && kStrassenQueryUnit == 4);
static_assert(kStrassenLimbWords == 49 * kLeafRows / 4 &&
              kStrassenProductWords == 49 * kLeafColumns / 4);

// A matrix of the second level, and the four that make one of the first.
using Leaf = LimbStep[kRunSteps];
using Quarters = Leaf[4];

// Where quarter `inner` of quarter `outer` lies, among 4 x 4 blocks.
size_t row_of(size_t outer, size_t inner) { return (outer / 2 * 2) + (inner / 2); }
size_t column_of(size_t outer, size_t inner) { return (outer % 2 * 2) + (inner % 2); }

// Calls visit<K>() for each of the seven products, so that the compiler knows their signs.
template <class Visit>
void for_each_product(const Visit& visit) {
  [&]<size_t... K>(std::index_sequence<K...>) {
    (visit.template operator()<K>(), ...);
  }(std::make_index_sequence<7>());
}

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

// Calls keep(i, sum) for each quarter of the result, given product(k) for each of the seven.
template <class Part, class Keep>
void combine(const Part& product, const Keep& keep) {
  Words quarters[4] = {};
  for_each_product([&]<size_t K> {
    const Words value = product(K);
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; ++i) {
      if (kStrassenProducts[K].sums[i] > 0) quarters[i] += value;
      if (kStrassenProducts[K].sums[i] < 0) quarters[i] -= value;
    }
  });
#pragma GCC unroll 4
  for (size_t i = 0; i < 4; ++i) keep(i, quarters[i]);
}

template <size_t K>
void sum_bands(Quarters& to, const int8_t* const (&bands)[2]) {
  const int8_t* const corners[4] = {bands[0], bands[1], bands[0] + (kBandBytes / 2),
                                    bands[1] + (kBandBytes / 2)};
#pragma GCC unroll 1
  for (size_t quad = 0; quad < kBandQuads / 2; ++quad) {
#pragma GCC unroll 2
    for (size_t half = 0; half < 2; ++half) {
      LimbStep* steps = to[(2 * quad / kRunSteps * 2) + half] + (2 * quad % kRunSteps);
      Shorts sums[2][kLimbVectors];
#pragma GCC unroll 8
      for (size_t j = 0; j < 2 * kLimbVectors; ++j) {
        sums[j % 2][j / 2] = signed_sum(kStrassenProducts[K].matrix, [&](size_t i) {
          return widen(corners[i] + (quad * kQuadBytes), j % 2, (half * kLimbVectors) + (j / 2));
        });
      }
#pragma GCC unroll 8
      for (size_t j = 0; j < 2 * kLimbVectors; ++j)
        steps[j / kLimbVectors][j % kLimbVectors] = sums[j / kLimbVectors][j % kLimbVectors];
    }
  }
}

// Returns the sum, which is in `room` unless it has only one term.
template <size_t K>
const LimbStep* sum_quarters(Leaf& room, const Quarters& quarters) {
  const auto& signs = kStrassenProducts[K].matrix;
  size_t terms = 0;
  size_t last = 0;
#pragma GCC unroll 4
  for (size_t i = 0; i < 4; ++i) {
    terms += signs[i] != 0 ? 1 : 0;
    if (signs[i] > 0) last = i;
  }
  if (terms == 1) return quarters[last];
#pragma GCC unroll 2
  for (size_t step = 0; step < kRunSteps; ++step) {
#pragma GCC unroll 4
    for (size_t v = 0; v < kLimbVectors; ++v)
      room[step][v] = signed_sum(signs, [&](size_t i) { return quarters[i][step][v]; });
  }
  return room;
}

// Takes the leaves of a band in turn, and adds each one's product with every group of queries.
class LeafMultiplier {
 public:
  explicit LeafMultiplier(const StrassenBands& bands)
      : is_first_(bands.is_first),
        groups_(bands.batch / kStrassenQueryUnit),
        limbs_(bands.limbs),
        products_(bands.products),
        prefetcher_(bands.next_bands[0], bands.next_bands[1], 49 * groups_) {}

  // One copy of the loop serves all 49, so that it stays decoded.
  [[gnu::noinline, gnu::flatten]] void multiply(const LimbStep* leaf) {
    // Members would be stored and loaded again in each turn.
    const uint32_t* limbs = std::exchange(limbs_, limbs_ + (groups_ * kLeafRows));
    uint32_t* to = std::exchange(products_, products_ + (groups_ * kLeafColumns));
    BandPrefetcher prefetcher = prefetcher_;
    for (const uint32_t* end = products_; to != end; limbs += kLeafRows, to += kLeafColumns) {
      prefetcher.take_turn();
      const uint32_t* earlier = is_first_ ? kZeros : to;
      const LimbSums sums = multiply_steps(leaf, limbs, 1);
#pragma GCC unroll 4
      for (size_t v = 0; v < kLimbVectors; ++v)
        store_words(to + (8 * v), load_words(earlier + (8 * v)) + sums.total(v));
    }
    prefetcher_ = prefetcher;
  }

 private:
  static constexpr uint32_t kZeros[kLeafColumns] = {};

  bool is_first_;
  size_t groups_;
  const uint32_t* limbs_;
  uint32_t* products_;
  BandPrefetcher prefetcher_;
};

}  // namespace

[[gnu::flatten]] void avx2_split_for_strassen(uint32_t* limbs, const uint32_t* words,
                                              size_t batch) {
  const size_t groups = batch / kStrassenQueryUnit;
  for_each_product([&]<size_t Outer> {
    for (size_t at = 0; at < groups * kLeafRows; at += 8) {
      const uint32_t* group =
          words + (at / kLeafRows * kStrassenQueryUnit * kBandRows) + (at % kLeafRows);
      Words quarters[4];
#pragma GCC unroll 4
      for (size_t j = 0; j < 4; ++j) {
        quarters[j] = signed_sum(kStrassenProducts[Outer].factors, [&](size_t i) {
          return load_words(group + (row_of(i, j) * kBandRows) + (column_of(i, j) * kLeafRows));
        });
      }
      for_each_product([&]<size_t Inner> {
        const Words sum =
            signed_sum(kStrassenProducts[Inner].factors, [&](size_t j) { return quarters[j]; });
        store_words(limbs + (((7 * Outer) + Inner) * groups * kLeafRows) + at, limbs_of(sum));
      });
    }
  });
}

[[gnu::flatten]] void avx2_strassen_products(const StrassenBands& bands) {
  LeafMultiplier multiplier(bands);
  alignas(64) Quarters quarters;
  alignas(64) Leaf room;
  for_each_product([&]<size_t Outer> {
    sum_bands<Outer>(quarters, bands.bands);
    for_each_product(
        [&]<size_t Inner> { multiplier.multiply(sum_quarters<Inner>(room, quarters)); });
  });
}

[[gnu::flatten]] void avx2_combine_products(uint32_t* sums, size_t stride, const uint32_t* products,
                                            size_t batch) {
  const size_t product_words = batch / kStrassenQueryUnit * kLeafColumns;
  for (size_t at = 0; at < product_words; at += 8) {
    uint32_t* group =
        sums + (at / kLeafColumns * kStrassenQueryUnit * stride) + (at % kLeafColumns);
    Words quarters[4][7];
#pragma GCC unroll 7
    for (size_t outer = 0; outer < 7; ++outer) {
      combine(
          [&](size_t inner) {
            return load_words(products + (((7 * outer) + inner) * product_words) + at);
          },
          [&](size_t j, Words sum) { quarters[j][outer] = sum; });
    }
#pragma GCC unroll 4
    for (size_t j = 0; j < 4; ++j) {
      combine([&](size_t outer) { return quarters[j][outer]; },
              [&](size_t i, Words sum) {
                uint32_t* to = group + (row_of(i, j) * stride) + (column_of(i, j) * kLeafColumns);
                __builtin_prefetch(to + (kStrassenQueryUnit * stride));
                add_words(to, sum);
              });
    }
  }
}

}  // namespace blindfetch::cpu
