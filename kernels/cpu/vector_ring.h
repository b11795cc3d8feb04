// The NTT and the coefficient-wise product, written once over a set of vector operations.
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

// Each public function implements the member of PolyKernels or IsaKernels that has its name.
template <class Simd>
class VectorRing {
 public:
  [[gnu::flatten]] static void ntt(const Transform& transform, uint32_t* x) {
    forward_reduced(transform, x, [&](size_t at) { return Simd::load(x + at); });
  }

  [[gnu::flatten]] static void lift(const Transform& transform, uint32_t* to, const uint32_t* from,
                                    uint32_t modulus) {
    const Vector half = Simd::repeat(modulus / 2);
    const Vector whole = Simd::repeat(modulus);
    const Vector rest = Simd::repeat(transform.prime - (modulus / 2));
    forward_reduced(transform, to, [&](size_t at) {
      return Simd::add(reduce(Simd::add(Simd::load(from + at), half), whole), rest);
    });
  }

  [[gnu::flatten]] static void add_byte_product(const Transform& transform, uint32_t* sums,
                                                const int8_t* bytes, Factor factor,
                                                uint32_t* scratch) {
    const VectorRing ring(transform);
    const auto load = [&](size_t at) { return Simd::add(Simd::widen(bytes + at), ring.prime_); };
    const auto add = [&](size_t at, Vector value) { ring.add_product(sums, value, factor, at); };
    if (has_headroom(transform)) {
      ring.forward<true>(scratch, load, add, sums);
    } else {
      ring.forward<false>(scratch, load, add, sums);
    }
  }

  [[gnu::flatten]] static void inverse_ntt(const Transform& transform, uint32_t* x, Factor scale) {
    VectorRing(transform).inverse(x, scale, [&](size_t at) { return Simd::load(x + at); });
  }

  [[gnu::flatten]] static void digit_ntt(const Transform& transform, uint32_t* to,
                                         const uint32_t* digits, const uint32_t* ahead) {
    const VectorRing ring(transform);
    const auto load = [&](size_t at) { return Simd::add(Simd::load(digits + at), ring.prime_); };
    const auto keep = [&](size_t at, Vector value) {
      prefetch(ahead, at);
      Simd::store(to + at, value);
    };
    if (has_headroom(transform)) {
      ring.forward<true>(to, load, keep);
    } else {
      ring.forward<false>(to, load, keep);
    }
  }

  [[gnu::flatten]] static void inverse_ntt_of_products(const Transform& transform, uint32_t* to,
                                                       const ProductPair& given, Factor scale,
                                                       const uint32_t* ahead) {
    const ProductPair sum = given;  // vector stores could alias the original
    const VectorRing ring(transform);
    ring.inverse(to, scale, [&](size_t at) {
      prefetch(ahead, at);
      const Vector a = ring.times(Simd::load(sum.a + at), multiplier(sum.a_factor, at));
      const Vector b = ring.times(Simd::load(sum.b + at), multiplier(sum.b_factor, at));
      return reduce(Simd::add(a, b), ring.twice_);
    });
  }

  [[gnu::flatten]] static void multiply(const Transform& transform, uint32_t* to,
                                        const uint32_t* from, Factor factor, bool add) {
    const VectorRing ring(transform);
    for (size_t at = 0; at < ring.degree_; at += kLanes) {
      const Vector value = Simd::load(from + at);
      if (add) {
        ring.add_product(to, value, factor, at);
      } else {
        Simd::store(to + at, ring.product(value, factor, at));
      }
    }
  }

  [[gnu::flatten]] static void scatter(const ScatterLine& given) {
    const ScatterLine line = given;  // vector stores could alias the original
    const VectorRing ring({kLineWords, line.prime, nullptr});
    const uint32_t* next = line.next;
    for (size_t i = 0; i < line.count; ++i) {
      const ScatterTerm term = line.terms[i];
      const uint32_t* from = line.from + (i * line.from_stride);
      __builtin_prefetch(from + (kScatterAhead * line.from_stride));
      for (size_t j = 0; j < line.next_lines; ++j, next += kLineWords)
        __builtin_prefetch(next, 0, 2);
#pragma GCC unroll 2
      for (size_t half = 0; half < 2; ++half) {
        const uint32_t* values =
            line.factors + (((2 * size_t{term.factor}) + half) * 2 * kLineWords);
#pragma GCC unroll 2
        for (size_t at = 0; at < kLineWords; at += kLanes) {
          const Vector value =
              ring.product(Simd::load(from + at), {values, values + kLineWords}, at);
#pragma GCC unroll 4
          for (const size_t pair : term.sums) {
            uint32_t* sum = line.sums + (((2 * pair) + half) * kLineWords) + at;
            Simd::store(sum, reduce(Simd::add(Simd::load(sum), value), ring.prime_));
          }
        }
      }
    }
  }

 private:
  using Vector = Simd::Vector;
  static constexpr size_t kLanes = Simd::kLanes;
  // The lowest levels take a run of vectors at a time, whose independent pairs hide the latency.
  static constexpr size_t kRunVectors = size_t{1} << Simd::kRunLevels;
  static constexpr size_t kRun = kRunVectors * kLanes;

  // A vector multiplies only its even lanes to full width, so the odd quotients are kept apart.
  struct Multiplier {
    Vector value;
    Vector quotient;
    Vector odd_quotient;
  };

  explicit VectorRing(const Transform& transform)
      : prime_(Simd::repeat(transform.prime)),
        twice_(Simd::repeat(2 * transform.prime)),
        degree_(transform.degree),
        roots_(transform.roots) {}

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

  Multiplier root(size_t index) const { return repeated(roots_[index], roots_[degree_ + index]); }

  template <size_t Count>
  Multiplier zipped_roots(size_t index) const {
    const uint32_t* quotients = roots_ + degree_ + index;
    return {Simd::template roots<Count>(roots_ + index), Simd::template roots<Count>(quotients),
            Simd::template odd_roots<Count>(quotients)};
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
    for (size_t gap = degree_ / 4, line = 0; gap >= kRun / 2; gap /= 2, line = (line + 1) % 4) {
      const uint32_t* next = ahead + (line * degree_ / 4);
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

  template <class First>
  static void forward_reduced(const Transform& transform, uint32_t* x, First first) {
    const VectorRing ring(transform);
    if (has_headroom(transform)) {
      const Multiplier one = repeated(1, UINT32_MAX / transform.prime);
      ring.forward<true>(x, first, [&](size_t at, Vector value) {
        Simd::store(x + at, reduce(ring.times(value, one), ring.prime_));
      });
    } else {
      ring.forward<false>(x, first, [&](size_t at, Vector value) {
        Simd::store(x + at, reduce(reduce(value, ring.twice_), ring.prime_));
      });
    }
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

  Vector prime_;
  Vector twice_;
  size_t degree_;
  const uint32_t* roots_;
};

}  // namespace blindfetch::cpu
