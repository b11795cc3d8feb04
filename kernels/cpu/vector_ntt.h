// The passes of the NTT and its inverse, written once over a set of vector operations.
//
// `Simd` supplies Vector, kLanes and the lane-wise operations used below. Its multiply_wide takes
// only the even lanes, to 64 bits; high_words puts two such products back together. For levels
// whose butterflies lie within a vector, it also supplies zip<Count>, which reorders two vectors so
// that partners face each other when the pair holds Count blocks; roots<Count>, the roots in that
// order, and odd_roots<Count>, their odd lanes; and zip_end, which restores the order after the
// last level. unzip and unzip_end undo them. Its registers hold 2^kRunLevels vectors with room to
// spare. With kOneLevelAPass, values go back to memory after each level: where few butterflies fit
// the registers, a core cannot hide the latency of several levels that depend on each other.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/cpu/isa_kernels.h"

namespace blindfetch::cpu {

// The transforms mod one prime, and the modular product that they are made of. Callers give the
// first load and the last store, so that their own steps need no pass over memory.
template <class Simd>
class VectorNtt {
 public:
  using Vector = Simd::Vector;
  static constexpr size_t kLanes = Simd::kLanes;

  // A vector multiplies only its even lanes to full width, so the odd quotients are kept apart.
  struct Multiplier {
    Vector value;
    Vector quotient;
    Vector odd_quotient;
  };

  explicit VectorNtt(const Transform& transform)
      : prime_(Simd::repeat(transform.prime)),
        twice_(Simd::repeat(2 * transform.prime)),
        degree_(transform.degree),
        roots_(transform.roots) {}

  Vector prime() const { return prime_; }
  Vector twice_prime() const { return twice_; }

  // A forward level moves a value by under two primes. Where 14 such steps up or down from kBias
  // primes stay within a word, nothing is reduced before the end; elsewhere values are held under
  // four primes, as Harvey does.
  static constexpr uint32_t kBias = 28;
  static bool has_headroom(const Transform& transform) { return transform.prime < 1U << 26U; }

  static Vector reduce(Vector x, Vector bound) { return Simd::reduce_once(x, bound); }

  // Fetches into the second-level cache. Without vectors, the arithmetic dwarfs the wait.
  static void prefetch(const uint32_t* words, size_t at) {
    if constexpr (kLanes > 1) __builtin_prefetch(words + at, 0, 2);
  }

  static Multiplier repeated(uint32_t value, uint32_t quotient) {
    return {Simd::repeat(value), Simd::repeat(quotient), Simd::repeat(quotient)};
  }

  static Multiplier multiplier(Factor factor, size_t at) {
    const Vector quotients = Simd::load(factor.quotients + at);
    return {Simd::load(factor.values + at), quotients, Simd::odd_lanes(quotients)};
  }

  // In [0, 2 * prime), for any x.
  Vector times(Vector x, const Multiplier& by) const {
    const Vector estimate =
        Simd::high_words(Simd::multiply_wide(x, by.quotient),
                         Simd::multiply_wide(Simd::odd_lanes(x), by.odd_quotient));
    return Simd::subtract(Simd::multiply(x, by.value), Simd::multiply(estimate, prime_));
  }

  Vector product(Vector x, Factor factor, size_t at) const {
    return reduce(times(x, multiplier(factor, at)), prime_);
  }

  void add_product(uint32_t* sums, Vector x, Factor factor, size_t at) const {
    Simd::store(sums + at,
                reduce(Simd::add(Simd::load(sums + at), product(x, factor, at)), prime_));
  }

  // `first` gives the coefficients, under two primes. `last` takes the results, not reduced.
  // `ahead` is what `last` will read, if that may have to come from memory.
  template <bool Lazy, class First, class Last>
  void forward(uint32_t* x, First first, Last last, const uint32_t* ahead = nullptr) const {
    const auto load = [&](size_t at) { return Simd::load(x + at); };
    size_t gap = degree_ / 8;
    const Vector bias = Simd::multiply(prime_, Simd::repeat(Lazy ? kBias : 0));
    const auto biased = [&](size_t at) { return Simd::add(first(at), bias); };
    if constexpr (Simd::kOneLevelAPass) {
      forward_by_levels<Lazy>(x, biased, last, ahead != nullptr ? ahead : x);
      return;
    }
    if (gap >= kRun) {
      forward_pass<Lazy, 3>(x, gap, [&](size_t at) {
        if (ahead != nullptr) prefetch(ahead, at);
        return biased(at);
      });
    } else {
      forward_pass<Lazy, 2>(x, kRun, biased);  // the least degree is four of the longest runs
    }
    for (; gap >= 4 * kRun; gap /= 4) forward_pass<Lazy, 2>(x, gap / 4, load);
    if (gap > kRun) forward_pass<Lazy, 1>(x, kRun, load);
    const auto low_levels = [&](Vector* v, size_t block) {
      forward_levels<Lazy, Simd::kRunLevels>(v, block);
      forward_within_pairs<Lazy, 2>(v, block);
    };
    pass<kRunVectors>(kLanes, load, low_levels, last);
  }

  // `first` gives the values, under two primes. The coefficients are left in `x`, reduced.
  template <class First>
  void inverse(uint32_t* x, Factor scale, First first) const {
    const Multiplier by = repeated(*scale.values, *scale.quotients);
    const auto finish = [&](size_t at, Vector value) {
      Simd::store(x + at, reduce(times(value, by), prime_));
    };
    if constexpr (Simd::kOneLevelAPass) {
      inverse_by_levels(x, first, finish);
      return;
    }
    const auto keep = [&](size_t at, Vector value) { Simd::store(x + at, value); };
    const auto low_levels = [&](Vector* v, size_t block) {
      inverse_within_pairs<kLanes>(v, block);
      inverse_levels<Simd::kRunLevels>(v, block);
    };
    pass<kRunVectors>(kLanes, first, low_levels, keep);
    size_t gap = kRun;
    for (; 4 * gap < degree_; gap *= 4) inverse_pass<2>(x, gap, keep);
    if (4 * gap == degree_) {
      inverse_pass<2>(x, gap, finish);
    } else {
      inverse_pass<1>(x, gap, finish);
    }
  }

 private:
  // The lowest levels take a run of vectors at a time, whose independent pairs hide the latency.
  static constexpr size_t kRunVectors = size_t{1} << Simd::kRunLevels;
  static constexpr size_t kRun = kRunVectors * kLanes;

  Multiplier root(size_t index) const { return repeated(roots_[index], roots_[degree_ + index]); }

  template <size_t Count>
  Multiplier zipped_roots(size_t index) const {
    const uint32_t* quotients = roots_ + degree_ + index;
    return {Simd::template roots<Count>(roots_ + index), Simd::template roots<Count>(quotients),
            Simd::template odd_roots<Count>(quotients)};
  }

  template <bool Lazy>
  void butterfly(Vector& a, Vector& b, const Multiplier& by) const {
    const Vector twisted = times(b, by);
    const Vector kept = Lazy ? a : reduce(a, twice_);
    a = Simd::add(kept, twisted);
    b = Simd::subtract(Lazy ? kept : Simd::add(kept, twice_), twisted);
  }

  // Values stay under two primes.
  void inverse_butterfly(Vector& a, Vector& b, const Multiplier& by) const {
    const Vector difference = Simd::subtract(Simd::add(a, twice_), b);
    a = reduce(Simd::add(a, b), twice_);
    b = times(difference, by);
  }

  // One level on Count vectors that make up block `block` of the root table's tree.
  template <size_t Count, size_t Half, class Butterfly>
  void level(Vector* v, size_t block, Butterfly butterfly) const {
    constexpr size_t kBlocks = Count / (2 * Half);
#pragma GCC unroll 8
    for (size_t i = 0; i < Count / 2; ++i) {
      const size_t first = (2 * Half * (i / Half)) + (i % Half);
      butterfly(v[first], v[first + Half], root((block * kBlocks) + (i / Half)));
    }
  }

  template <bool Lazy, size_t Levels>
  void forward_levels(Vector* v, size_t block) const {
    const auto step = [&](Vector& a, Vector& b, const Multiplier& by) {
      butterfly<Lazy>(a, b, by);
    };
    constexpr size_t kCount = size_t{1} << Levels;
    if constexpr (Levels > 3) level<kCount, 8>(v, block, step);
    if constexpr (Levels > 2) level<kCount, 4>(v, block, step);
    if constexpr (Levels > 1) level<kCount, 2>(v, block, step);
    level<kCount, 1>(v, block, step);
  }

  template <size_t Levels>
  void inverse_levels(Vector* v, size_t block) const {
    const auto step = [&](Vector& a, Vector& b, const Multiplier& by) {
      inverse_butterfly(a, b, by);
    };
    constexpr size_t kCount = size_t{1} << Levels;
    level<kCount, 1>(v, block, step);
    if constexpr (Levels > 1) level<kCount, 2>(v, block, step);
    if constexpr (Levels > 2) level<kCount, 4>(v, block, step);
    if constexpr (Levels > 3) level<kCount, 8>(v, block, step);
  }

  // Loads every set of Count vectors that lie `gap` apart, works on it and stores it.
  template <size_t Count, class Load, class Work, class Store>
  void pass(size_t gap, Load load, Work work, Store store) const {
    size_t block = degree_ / (Count * gap);
    for (size_t start = 0; start < degree_; start += Count * gap, ++block) {
      for (size_t at = start; at < start + gap; at += kLanes) {
        Vector v[Count];
#pragma GCC unroll 16
        for (size_t i = 0; i < Count; ++i) v[i] = load(at + (i * gap));
        work(v, block);
#pragma GCC unroll 16
        for (size_t i = 0; i < Count; ++i) store(at + (i * gap), v[i]);
      }
    }
  }

  template <bool Lazy, size_t Levels, class Load>
  void forward_pass(uint32_t* x, size_t gap, Load load) const {
    pass<size_t{1} << Levels>(
        gap, load, [&](Vector* v, size_t block) { forward_levels<Lazy, Levels>(v, block); },
        [&](size_t at, Vector value) { Simd::store(x + at, value); });
  }

  template <size_t Levels, class Store>
  void inverse_pass(const uint32_t* x, size_t gap, Store store) const {
    pass<size_t{1} << Levels>(
        gap, [&](size_t at) { return Simd::load(x + at); },
        [&](Vector* v, size_t block) { inverse_levels<Levels>(v, block); }, store);
  }

  template <bool Lazy, size_t Count>
  void forward_zipped_level(Vector* v, size_t block) const {
#pragma GCC unroll 8
    for (size_t pair = 0; pair < kRunVectors / 2; ++pair) {
      Vector& a = v[2 * pair];
      Vector& b = v[(2 * pair) + 1];
      Simd::template zip<Count>(a, b);
      butterfly<Lazy>(a, b, zipped_roots<Count>(((kRunVectors / 2 * block) + pair) * Count));
      if constexpr (Count == kLanes) Simd::zip_end(a, b);
    }
  }

  template <size_t Count>
  void inverse_zipped_level(Vector* v, size_t block) const {
#pragma GCC unroll 8
    for (size_t pair = 0; pair < kRunVectors / 2; ++pair) {
      Vector& a = v[2 * pair];
      Vector& b = v[(2 * pair) + 1];
      if constexpr (Count == kLanes) Simd::unzip_end(a, b);
      inverse_butterfly(a, b, zipped_roots<Count>(((kRunVectors / 2 * block) + pair) * Count));
      Simd::template unzip<Count>(a, b);
    }
  }

  template <bool Lazy, size_t Count>
  void forward_within_pairs(Vector* v, size_t block) const {
    if constexpr (Count <= kLanes) {
      forward_zipped_level<Lazy, Count>(v, block);
      forward_within_pairs<Lazy, 2 * Count>(v, block);
    }
  }

  template <size_t Count>
  void inverse_within_pairs(Vector* v, size_t block) const {
    if constexpr (Count >= 2) {
      inverse_zipped_level<Count>(v, block);
      inverse_within_pairs<Count / 2>(v, block);
    }
  }

  // One level whose partners lie `gap` apart, which is at least half a run. Calls `beside` for each
  // run.
  template <class Load, class Butterfly, class Store, class Beside>
  void level_pass(size_t gap, Load load, Butterfly butterfly, Store store, Beside beside) const {
    size_t block = degree_ / (2 * gap);
    for (size_t start = 0; start < degree_; start += 2 * gap, ++block) {
      const Multiplier by = root(block);
      for (size_t first = start; first < start + gap; first += kRun / 2) {
        beside();
        Vector v[kRunVectors];
        const auto place = [&](size_t i) { return first + (i / 2 * kLanes) + (i % 2 * gap); };
#pragma GCC unroll 8
        for (size_t i = 0; i < kRunVectors; ++i) v[i] = load(place(i));
#pragma GCC unroll 8
        for (size_t i = 0; i < kRunVectors; i += 2) butterfly(v[i], v[i + 1], by);
#pragma GCC unroll 8
        for (size_t i = 0; i < kRunVectors; ++i) store(place(i), v[i]);
      }
    }
  }

  // These do what `forward` and `inverse` do, under kOneLevelAPass.
  template <bool Lazy, class First, class Last>
  void forward_by_levels(uint32_t* x, First first, Last last, const uint32_t* ahead) const {
    static_assert(kLanes == 8 && kRunVectors == 8);
    const auto load = [&](size_t at) { return Simd::load(x + at); };
    const auto keep = [&](size_t at, Vector value) { Simd::store(x + at, value); };
    const auto step = [&](Vector& a, Vector& b, const Multiplier& by) {
      butterfly<Lazy>(a, b, by);
    };
    const auto runs = [&](auto work) { pass<kRunVectors>(kLanes, load, work, keep); };
    level_pass(degree_ / 2, first, step, keep, [] {});
    // Each of four levels fetches a quarter.
    for (size_t gap = degree_ / 4, quarter = 0; gap >= kRun / 2; gap /= 2, ++quarter) {
      const uint32_t* next = ahead + (quarter % 4 * degree_ / 4);
      level_pass(gap, load, step, keep, [&] {
        prefetch(next, 0);
        next += kLineWords;
      });
    }
    runs([&](Vector* v, size_t block) { level<kRunVectors, 2>(v, block, step); });
    runs([&](Vector* v, size_t block) { level<kRunVectors, 1>(v, block, step); });
    runs([&](Vector* v, size_t block) { forward_zipped_level<Lazy, 2>(v, block); });
    runs([&](Vector* v, size_t block) { forward_zipped_level<Lazy, 4>(v, block); });
    runs([&](Vector* v, size_t block) { forward_zipped_level<Lazy, 8>(v, block); });
    pass<kRunVectors>(kLanes, load, [](Vector* /*v*/, size_t /*block*/) {}, last);
  }

  template <class First, class Last>
  void inverse_by_levels(uint32_t* x, First first, Last last) const {
    const auto load = [&](size_t at) { return Simd::load(x + at); };
    const auto keep = [&](size_t at, Vector value) { Simd::store(x + at, value); };
    const auto step = [&](Vector& a, Vector& b, const Multiplier& by) {
      inverse_butterfly(a, b, by);
    };
    const auto runs = [&](auto work) { pass<kRunVectors>(kLanes, load, work, keep); };
    pass<kRunVectors>(
        kLanes, first, [&](Vector* v, size_t block) { inverse_zipped_level<8>(v, block); }, keep);
    runs([&](Vector* v, size_t block) { inverse_zipped_level<4>(v, block); });
    runs([&](Vector* v, size_t block) { inverse_zipped_level<2>(v, block); });
    runs([&](Vector* v, size_t block) { level<kRunVectors, 1>(v, block, step); });
    runs([&](Vector* v, size_t block) { level<kRunVectors, 2>(v, block, step); });
    for (size_t gap = kRun / 2; gap < degree_; gap *= 2) level_pass(gap, load, step, keep, [] {});
    pass<kRunVectors>(kLanes, load, [](Vector* /*v*/, size_t /*block*/) {}, last);
  }

  Vector prime_;
  Vector twice_;
  size_t degree_;
  const uint32_t* roots_;
};

}  // namespace blindfetch::cpu
