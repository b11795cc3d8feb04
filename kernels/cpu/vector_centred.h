// The loops on the centred coefficients of a ring of two primes, over the operations of
// vector_ntt.h.
#pragma once

#include "kernels/cpu/vector_ntt.h"

namespace blindfetch::cpu {

// Each public function implements the member of IsaKernels that has its name.
template <class Simd>
class VectorCentred {
 public:
  // The estimate is short by at most one, since the quotient is far below 2^31.
  [[gnu::flatten]] static void round_to_digit(const TwoPrimes& primes, uint32_t* residues,
                                              const Gadget& given) {
    const Gadget gadget = given;  // vector stores could alias the original
    const VectorCentred ring(primes);
    const auto divide = [&](Wide centred) {
      const Wide x = centred + (gadget.lift * gadget.value) + (gadget.value / 2);
      const Wide estimate =
          Simd::multiply_wide(Vector(x >> gadget.dropped), Simd::repeat(gadget.reciprocal)) >>
          gadget.scale;
      return estimate + (((estimate * gadget.value) + (gadget.value - 1) - x) >> 63U) - gadget.lift;
    };
    for (size_t at = 0; at < ring.degree_; at += Simd::kLanes) {
      const auto [even, odd] = ring.centred(residues + at);
      const Vector digit = Simd::low_words(divide(even), divide(odd));
      Simd::store(residues + at, Simd::reduce_once(Simd::add(digit, ring.first_), ring.first_));
      const Vector second = ring.second_.prime();
      Simd::store(residues + ring.degree_ + at,
                  Simd::reduce_once(Simd::add(digit, second), second));
    }
  }

  [[gnu::flatten]] static bool write_planes(const TwoPrimes& primes, uint32_t* to,
                                            size_t plane_stride, const uint32_t* residues,
                                            ptrdiff_t stride) {
    constexpr uint32_t kBias = 0x80808080;  // makes each of four signed bytes unsigned
    const VectorCentred ring(primes);
    Vector overflow = Simd::repeat(0);
    for (size_t at = 0; at < kPanelColumns; at += Simd::kLanes) {
      Vector rows[4];
#pragma GCC unroll 4
      for (ptrdiff_t i = 0; i < 4; ++i) {
        const auto [even, odd] = ring.centred(residues + (i * stride) + at);
        overflow |= Simd::high_words(even + kBias, odd + kBias);
        rows[i] = Simd::low_words(even + kBias, odd + kBias) ^ Simd::repeat(kBias);
      }
      exchange(rows[0], rows[1], 8, 0x00FF00FF);
      exchange(rows[2], rows[3], 8, 0x00FF00FF);
      exchange(rows[0], rows[2], 16, 0xFFFF);
      exchange(rows[1], rows[3], 16, 0xFFFF);
#pragma GCC unroll 4
      for (size_t plane = 0; plane < 4; ++plane)
        Simd::store(to + (plane * plane_stride) + at, rows[plane]);
    }
    uint32_t lanes[Simd::kLanes];
    Simd::store(lanes, overflow);
    uint32_t any = 0;
    for (const uint32_t lane : lanes) any |= lane;
    return any == 0;
  }

 private:
  using Ntt = VectorNtt<Simd>;
  using Vector = Simd::Vector;
  using Wide = Simd::Wide;

  struct Lanes {
    Wide even;
    Wide odd;
  };

  explicit VectorCentred(const TwoPrimes& primes)
      : first_(Simd::repeat(primes.first)),
        cover_(Simd::repeat(primes.cover)),
        inverse_(Ntt::repeated(primes.inverse, primes.inverse_quotient)),
        second_({primes.degree, primes.second, nullptr}),
        modulus_(uint64_t{primes.first} * primes.second),
        degree_(primes.degree) {}

  // As PrimePair::centred, in two's complement.
  Lanes centred(const uint32_t* residues) const {
    const Vector low = Simd::load(residues);
    const Vector gap = Simd::subtract(Simd::add(Simd::load(residues + degree_), cover_), low);
    const Vector high = Ntt::reduce(second_.times(gap, inverse_), second_.prime());
    const auto compose = [&](Vector x0, Vector x1) {
      const Wide x = (Wide(x0) & UINT32_MAX) + Simd::multiply_wide(x1, first_);
      return x - ((0 - (((modulus_ / 2) - x) >> 63U)) & modulus_);
    };
    return {compose(low, high), compose(Simd::odd_lanes(low), Simd::odd_lanes(high))};
  }

  // Swaps the bits of `b` under the mask with those of `a` that are `shift` higher. The masked bits
  // never come from the next lane, so the shifts may be of 64 bits.
  static void exchange(Vector& a, Vector& b, uint32_t shift, uint32_t mask) {
    const Vector changed = (Vector(Wide(a) >> shift) ^ b) & Simd::repeat(mask);
    a ^= Vector(Wide(changed) << shift);
    b ^= changed;
  }

  Vector first_;
  Vector cover_;
  Ntt::Multiplier inverse_;
  Ntt second_;
  uint64_t modulus_;
  size_t degree_;
};

}  // namespace blindfetch::cpu
