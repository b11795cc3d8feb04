// The kernels that transform and multiply polynomials, over the operations of vector_ntt.h.
#pragma once

#include "kernels/cpu/vector_ntt.h"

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
      return Simd::add(Ntt::reduce(Simd::add(Simd::load(from + at), half), whole), rest);
    });
  }

  [[gnu::flatten]] static void add_byte_product(const Transform& transform, uint32_t* sums,
                                                const int8_t* bytes, Factor factor,
                                                uint32_t* scratch) {
    const Ntt ring(transform);
    const auto load = [&](size_t at) { return Simd::add(Simd::widen(bytes + at), ring.prime()); };
    const auto add = [&](size_t at, Vector value) { ring.add_product(sums, value, factor, at); };
    if (Ntt::has_headroom(transform)) {
      ring.template forward<true>(scratch, load, add, sums);
    } else {
      ring.template forward<false>(scratch, load, add, sums);
    }
  }

  [[gnu::flatten]] static void inverse_ntt(const Transform& transform, uint32_t* x, Factor scale) {
    Ntt(transform).inverse(x, scale, [&](size_t at) { return Simd::load(x + at); });
  }

  [[gnu::flatten]] static void digit_ntt(const Transform& transform, uint32_t* to,
                                         const uint32_t* digits, const uint32_t* ahead) {
    const Ntt ring(transform);
    const auto load = [&](size_t at) { return Simd::add(Simd::load(digits + at), ring.prime()); };
    const auto keep = [&](size_t at, Vector value) {
      Ntt::prefetch(ahead, at);
      Simd::store(to + at, value);
    };
    if (Ntt::has_headroom(transform)) {
      ring.template forward<true>(to, load, keep);
    } else {
      ring.template forward<false>(to, load, keep);
    }
  }

  [[gnu::flatten]] static void inverse_ntt_of_products(const Transform& transform, uint32_t* to,
                                                       const ProductPair& given, Factor scale,
                                                       const uint32_t* ahead) {
    const ProductPair sum = given;  // vector stores could alias the original
    const Ntt ring(transform);
    ring.inverse(to, scale, [&](size_t at) {
      Ntt::prefetch(ahead, at);
      const Vector a = ring.times(Simd::load(sum.a + at), Ntt::multiplier(sum.a_factor, at));
      const Vector b = ring.times(Simd::load(sum.b + at), Ntt::multiplier(sum.b_factor, at));
      return Ntt::reduce(Simd::add(a, b), ring.twice_prime());
    });
  }

  [[gnu::flatten]] static void multiply(const Transform& transform, uint32_t* to,
                                        const uint32_t* from, Factor factor, bool add) {
    const Ntt ring(transform);
    for (size_t at = 0; at < transform.degree; at += kLanes) {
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
    const Ntt ring({kLineWords, line.prime, nullptr});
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
            Simd::store(sum, Ntt::reduce(Simd::add(Simd::load(sum), value), ring.prime()));
          }
        }
      }
    }
  }

 private:
  using Ntt = VectorNtt<Simd>;
  using Vector = Simd::Vector;
  static constexpr size_t kLanes = Simd::kLanes;

  template <class First>
  static void forward_reduced(const Transform& transform, uint32_t* x, First first) {
    const Ntt ring(transform);
    if (Ntt::has_headroom(transform)) {
      const auto one = Ntt::repeated(1, UINT32_MAX / transform.prime);
      ring.template forward<true>(x, first, [&](size_t at, Vector value) {
        Simd::store(x + at, Ntt::reduce(ring.times(value, one), ring.prime()));
      });
    } else {
      ring.template forward<false>(x, first, [&](size_t at, Vector value) {
        Simd::store(x + at, Ntt::reduce(Ntt::reduce(value, ring.twice_prime()), ring.prime()));
      });
    }
  }
};

}  // namespace blindfetch::cpu
