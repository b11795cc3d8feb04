// The loops that add up 64-bit products, written once over the operations of vector_ntt.h: the
// ring product, which reduces only when a sum could overflow, the switch of modulus, digits and
// quotients.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/cpu/isa_kernels.h"

namespace blindfetch::cpu {

// How the ring product takes the even and the odd lanes of its operands, and adds their product.
template <class Simd>
struct WideTerms {
  using Vector = Simd::Vector;
  using Wide = Simd::Wide;

  static Vector even(const uint32_t* from) { return Simd::in_register(Simd::load(from)); }
  static Vector odd(const uint32_t* from) { return Simd::load_odd_lanes(from); }
  static Wide add(Wide sum, Vector x, Vector y) {
    return Simd::in_register(sum + Simd::multiply_wide(x, y));
  }
};

// Each public function implements the member of PolyKernels or IsaKernels that has its name.
template <class Simd, class Terms = WideTerms<Simd>>
class VectorSums {
 public:
  [[gnu::flatten]] static void ring_product(const RingBand& band) {
    const VectorSums product(band);
    size_t column = 0;
    if (band.pairs == 1 && band.prefetches_to_first_level) {
      for (; column + kParts <= band.columns; column += kParts) product.lone_pair(column);
    }
    for (; column + Simd::kTileColumns <= band.columns; column += Simd::kTileColumns) {
      product.all_pairs<Simd::kTileColumns>(column);
    }
    for (; column < band.columns; ++column) product.all_pairs<1>(column);
  }

  // The estimate is short by at most one, and its remainder then reaches the prime.
  static void make_quotients(size_t degree, uint32_t* to, const uint32_t* from, uint32_t prime,
                             uint64_t reciprocal) {
    const Vector minus_prime = Simd::repeat(0U - prime);
    const Vector one = Simd::repeat(1);
    for (size_t at = 0; at < degree; at += kLanes) {
      const Vector estimate = scaled_sum(degree, from + at, &reciprocal, 1, Simd::repeat_wide(0));
      const Vector remainder = Simd::multiply(estimate, minus_prime);
      const Vector short_of_prime = Simd::top_bit(Simd::add(remainder, minus_prime));
      Simd::store(to + at, Simd::subtract(Simd::add(estimate, one), short_of_prime));
    }
  }

  static void switch_modulus(size_t degree, uint32_t* to, const uint32_t* from,
                             const uint64_t* fractions, size_t primes, uint32_t bits) {
    const Wide half = Simd::repeat_wide(uint64_t{1} << (63 - bits));
    const Vector top = Simd::repeat(UINT32_MAX << (32 - bits));
    for (size_t at = 0; at < degree; at += kLanes) {
      Simd::store(to + at, scaled_sum(degree, from + at, fractions, primes, half) & top);
    }
  }

  static void add_switched(size_t degree, uint32_t* to, const uint32_t* addends,
                           const uint32_t* from, const uint64_t* fractions) {
    const uint64_t both[2] = {fractions[0], fractions[1]};  // a local copy cannot alias the output
    const Wide half = Simd::repeat_wide(uint64_t{1} << 31U);
    for (size_t at = 0; at < degree; at += kLanes) {
      Simd::store(to + at, Simd::add(Simd::load(addends + at),
                                     scaled_sum(degree, from + at, both, 2, half)));
    }
  }

  // Products are unsigned, so 2^31 is added to each difference and its product taken off again.
  static void difference_digits(size_t degree, uint32_t* to, const uint32_t* first,
                                const uint32_t* second, uint32_t base) {
    const Vector bias = Simd::repeat(1U << 31U);
    const Wide start = Simd::repeat_wide((uint64_t{1} - base) << 31U);
    for (size_t at = 0; at < degree; at += kLanes) {
      const Vector difference = Simd::subtract(Simd::load(second + at), Simd::load(first + at));
      Sum scaled{start, start};
      scaled.add_scaled(Simd::add(difference, bias), Simd::repeat(base));
      Simd::store(to + at, Simd::high_words(scaled.even, scaled.odd));
    }
  }

 private:
  using Vector = Simd::Vector;
  using Wide = Simd::Wide;
  static constexpr size_t kLanes = Simd::kLanes;
  static constexpr size_t kParts = kLineWords / kLanes;
  static constexpr size_t kLineBytes = kLineWords * sizeof(uint32_t);
  static constexpr size_t kAheadBytes = Simd::kTileColumns * kRingBandRows * kLineBytes;

  // A tile of `lone_pair`, and what it prefetches, fit the first-level cache together.
  static constexpr size_t kLoneAheadBytes = 3 * kRingBandRows * kLineBytes;

  // The values of __builtin_prefetch's last argument.
  static constexpr int kFirstLevel = 3;
  static constexpr int kSecondLevel = 2;

  // Rows that are unrolled. Only AVX2 is short of slots to issue the loop's own instructions.
  static constexpr size_t kTurnRows = kLanes == 8 ? 4 : 1;

  struct Split {
    Vector even;
    Vector odd;
  };

  static Split split(const uint32_t* from) { return {Terms::even(from), Terms::odd(from)}; }

  struct Sum {
    void add(const Split& x, const Split& y) {
      even = Terms::add(even, x.even, y.even);
      odd = Terms::add(odd, x.odd, y.odd);
    }

    // `by` is any word, in every lane.
    void add_scaled(Vector x, Vector by) {
      even += Simd::multiply_wide(x, by);
      odd += Simd::multiply_wide(Simd::odd_lanes(x), by);
    }

    // As `fold_sum`.
    void fold(Vector multiple) {
      even -= Simd::multiply_wide(Simd::high_halves(even), multiple);
      odd -= Simd::multiply_wide(Simd::high_halves(odd), multiple);
    }

    Wide even;
    Wide odd;
  };

  // Returns the high words of `half` plus each prime's residue times its fraction, mod 2^64.
  static Vector scaled_sum(size_t degree, const uint32_t* from, const uint64_t* fractions,
                           size_t primes, Wide half) {
    Sum low{half, half};
    Vector high = Simd::repeat(0);
    for (size_t p = 0; p < primes; ++p) {
      const Vector x = Simd::load(from + (p * degree));
      low.add_scaled(x, Simd::repeat(static_cast<uint32_t>(fractions[p])));
      high = Simd::add(high,
                       Simd::multiply(x, Simd::repeat(static_cast<uint32_t>(fractions[p] >> 32U))));
    }
    return Simd::add(high, Simd::high_words(low.even, low.odd));
  }

  explicit VectorSums(const RingBand& band)
      : band_(band),
        prime_(Simd::repeat(band.prime)),
        one_quotient_(UINT32_MAX / band.prime),
        carry_(0U - (one_quotient_ * band.prime)),
        carry_quotient_(static_cast<uint32_t>((uint64_t{carry_} << 32U) / band.prime)) {}

  Vector times(Vector x, uint32_t factor, uint32_t quotient) const {
    Sum estimate{};
    estimate.add_scaled(x, Simd::repeat(quotient));
    return Simd::subtract(Simd::multiply(x, Simd::repeat(factor)),
                          Simd::multiply(Simd::high_words(estimate.even, estimate.odd), prime_));
  }

  void finish(const Sum& sum, uint32_t* to) const {
    Vector x = Simd::add(times(Simd::high_words(sum.even, sum.odd), carry_, carry_quotient_),
                         times(Simd::low_words(sum.even, sum.odd), 1, one_quotient_));
    x = Simd::reduce_once(Simd::reduce_once(x, Simd::add(prime_, prime_)), prime_);
    Simd::store(to, band_.add ? Simd::reduce_once(Simd::add(x, Simd::load(to)), prime_) : x);
  }

  // Is `all_pairs` for one pair. It takes kParts columns, so that each row of a turn prefetches one
  // line into the first-level cache.
  void lone_pair(size_t column) const {
    const uint32_t* matrix = band_.matrix + (column * band_.rows * kLineWords);
    const char* ahead = reinterpret_cast<const char*>(matrix) + kLoneAheadBytes;
    for (size_t part = 0; part < kParts; ++part, ahead += kLineBytes * band_.rows) {
      tile<kParts, 1, kFirstLevel>(column, 0, part * kLanes, ahead, kLineBytes);
    }
  }

  // The next columns arrive at an even pace while every pair works on these.
  template <size_t Columns>
  void all_pairs(size_t column) const {
    const uint32_t* matrix = band_.matrix + (column * band_.rows * kLineWords);
    const char* ahead = reinterpret_cast<const char*>(matrix) + kAheadBytes;
    const size_t turns = band_.pairs * kParts;
    const size_t pace = ((Columns * kLineBytes) + turns - 1) / turns;
    for (size_t turn = 0; turn < turns; ++turn, ahead += pace * band_.rows) {
      const size_t lane = turn % kParts * kLanes;
      if (pace > kLineBytes) {
        tile<Columns, Columns>(column, turn / kParts, lane, ahead, pace);
      } else if (kTurnRows * pace > kLineBytes) {
        tile<Columns, 1>(column, turn / kParts, lane, ahead, pace);
      } else {
        tile<Columns, 0>(column, turn / kParts, lane, ahead, pace);
      }
    }
  }

  // Calls visit(sum, its vector, its column).
  template <size_t Columns, class Visit>
  static void for_each(Sum (&sums)[2][Columns], Visit visit) {
#pragma GCC unroll 8
    for (size_t i = 0; i < 2 * Columns; ++i) visit(sums[i % 2][i / 2], i % 2, i / 2);
  }

  // Each row prefetches `Lines` lines. If that is zero, each turn prefetches one.
  template <size_t Columns, size_t Lines, int Level = kSecondLevel>
  void tile(size_t column, size_t pair, size_t lane, const char* ahead, size_t pace) const {
    const size_t rows = band_.rows;
    const uint32_t* matrix = band_.matrix + (column * rows * kLineWords) + lane;
    const uint32_t* vectors = band_.vectors + (2 * pair * rows * kLineWords) + lane;
    uint64_t* kept = band_.sums + (2 * ((column * band_.pairs) + (pair * Columns)) * kLineWords);
    const auto place = [&](size_t v, size_t c) {
      return kept + (((2 * c) + v) * kLineWords) + lane;
    };
    const Vector multiple = Simd::repeat(0U - carry_);

    const auto result = [&](size_t v, size_t c) {
      return band_.to + (static_cast<ptrdiff_t>((2 * pair) + v) * band_.vector_stride) +
             (static_cast<ptrdiff_t>(column + c) * band_.column_stride) + lane;
    };

    Sum sums[2][Columns] = {};
    if (band_.to != nullptr) {
      for_each(sums,
               [&](Sum& /*sum*/, size_t v, size_t c) { __builtin_prefetch(result(v, c), 1); });
    }
    if (band_.rows_before > 0) {
      for_each(sums, [&](Sum& sum, size_t v, size_t c) {
        Simd::load_wide(sum.even, sum.odd, place(v, c));
        __builtin_prefetch(place(v, c + Columns));  // the next tile's
        __builtin_prefetch(place(v, c + Columns) + (kLineWords / 2));
      });
    }
    const auto add_rows = [&]<size_t Rows>() {
#pragma GCC unroll 4
      for (size_t row = 0; row < Rows; ++row) {
        const Split first = split(vectors + (2 * row * kLineWords));
        const Split second = split(vectors + (((2 * row) + 1) * kLineWords));
#pragma GCC unroll 4
        for (size_t c = 0; c < Columns; ++c) {
          if (c + 1 <= Lines || (c == 0 && row == 0))
            __builtin_prefetch(ahead + (row * pace) + (c * kLineBytes), 0, Level);
          const Split entry = split(matrix + (((c * rows) + row) * kLineWords));
          sums[0][c].add(first, entry);
          sums[1][c].add(second, entry);
        }
      }
      ahead += Rows * pace;
      matrix += Rows * kLineWords;
      vectors += 2 * Rows * kLineWords;
    };
    for (size_t left = rows; left > 0;) {
      if (band_.rows_before + rows > band_.lazy_terms) {
        for_each(sums, [&](Sum& sum, size_t /*v*/, size_t /*c*/) { sum.fold(multiple); });
      }
      size_t terms = left < band_.lazy_terms ? left : band_.lazy_terms;
      for (left -= terms; terms >= kTurnRows; terms -= kTurnRows) {
        add_rows.template operator()<kTurnRows>();
      }
      for (; terms > 0; --terms) add_rows.template operator()<1>();
    }
    if (band_.to == nullptr) {
      for_each(sums, [&](Sum& sum, size_t v, size_t c) {
        Simd::store_wide(place(v, c), sum.even, sum.odd);
      });
      return;
    }
    for_each(sums, [&](Sum& sum, size_t v, size_t c) { finish(sum, result(v, c)); });
  }

  RingBand band_;
  Vector prime_;
  uint32_t one_quotient_;
  uint32_t carry_;  // 2^32 mod the prime
  uint32_t carry_quotient_;
};

}  // namespace blindfetch::cpu
