// Builds an instruction set's table from its own loops and those that are written once for all.
#pragma once

#include "kernels/chacha.h"
#include "kernels/cpu/isa_kernels.h"
#include "kernels/cpu/vector_centred.h"
#include "kernels/cpu/vector_ring.h"
#include "kernels/cpu/vector_sums.h"
#include "kernels/cpu/vector_xor.h"

namespace blindfetch::cpu {

// Implements PolyKernels::attempt_uniform. `Simd::Words` is the compiler's own vector of unsigned
// words, and holds one block in each lane.
template <class Simd>
[[gnu::flatten]] uint32_t attempt_uniform(uint32_t* to, const uint32_t* seed, uint32_t first_block,
                                          uint32_t index, uint32_t prime) {
  using Words = Simd::Words;
  const uint32_t mask = length_mask(prime);
  uint32_t lanes[kBlockWords];
  for (uint32_t i = 0; i < kBlockWords; ++i) lanes[i] = first_block + i;
  for (size_t lane = 0; lane < kBlockWords; lane += sizeof(Words) / sizeof(uint32_t)) {
    Words counters;
    __builtin_memcpy(&counters, lanes + lane, sizeof counters);
    Words words[kChachaWords];
    chacha20(words, seed, counters, index, 0);
    Words over = {};  // in its top bit
    for (size_t i = 0; i < kChachaWords; ++i) {
      const Words residues = words[i] & mask;
      over |= (prime - 1) - residues;
      __builtin_memcpy(to + (i * kBlockWords) + lane, &residues, sizeof residues);
    }
    __builtin_memcpy(lanes + lane, &over, sizeof over);
  }
  uint32_t again = 0;
  for (uint32_t i = 0; i < kBlockWords; ++i) again |= (lanes[i] >> 31U) << i;
  return again;
}

// Implements PolyKernels::unpack. Eight fields or more fill whole bytes, and each field lies within
// two neighbouring words of those bytes.
template <class Simd>
void unpack_vectors(uint32_t* to, const uint8_t* from, size_t count, FieldFormat format) {
  using Words = Simd::Words;
  using Vector = Simd::Vector;
  Words start;
  for (uint32_t i = 0; i < Simd::kLanes; ++i) start[i] = i * format.bits;
  const Words word = start / 32;
  const Words offset = start % 32;
  const uint32_t mask = UINT32_MAX >> (32 - format.bits);
  const Vector modulus = Simd::repeat(format.modulus);
  for (size_t at = 0; at < count; at += Simd::kLanes, from += Simd::kLanes / 8 * format.bits) {
    const Vector packed = Simd::load(from);
    const Words low = Words(Simd::pick(packed, Vector(word))) >> offset;
    const Words high = Words(Simd::pick(packed, Vector(word + 1))) << 1U << (31 - offset);
    Simd::store(to + at, Simd::reduce_once(Vector(((low | high) & mask) << format.shift), modulus));
  }
}

// Returns the table of loops on polynomials, given the two that an instruction set supplies itself.
template <class Simd>
constexpr PolyKernels poly_kernels(const char* name,
                                   decltype(PolyKernels::transpose_block) transpose_block,
                                   decltype(PolyKernels::unpack) unpack) {
  return {.name = name,
          .transpose_block = transpose_block,
          .unpack = unpack,
          .ntt = VectorRing<Simd>::ntt,
          .inverse_ntt = VectorRing<Simd>::inverse_ntt,
          .lift = VectorRing<Simd>::lift,
          .multiply = VectorRing<Simd>::multiply,
          .make_quotients = VectorSums<Simd>::make_quotients,
          .switch_modulus = VectorSums<Simd>::switch_modulus,
          .attempt_uniform = attempt_uniform<Simd>};
}

// Returns `kernels`, completed with `field_product` and with the loops that are written once.
template <class Simd>
constexpr IsaKernels with_shared_kernels(IsaKernels kernels,
                                         void (*field_product)(const FieldBand&)) {
  kernels.field_product = field_product;
  kernels.add_byte_product = VectorRing<Simd>::add_byte_product;
  kernels.round_to_digit = VectorCentred<Simd>::round_to_digit;
  kernels.write_planes = VectorCentred<Simd>::write_planes;
  kernels.difference_digits = VectorSums<Simd>::difference_digits;
  kernels.digit_ntt = VectorRing<Simd>::digit_ntt;
  kernels.inverse_ntt_of_products = VectorRing<Simd>::inverse_ntt_of_products;
  kernels.add_switched = VectorSums<Simd>::add_switched;
  kernels.scatter = VectorRing<Simd>::scatter;
  kernels.ring_product = VectorSums<Simd>::ring_product;
  kernels.xor_rows = VectorXor<Simd>::add_rows;
  kernels.xor_strip = VectorXor<Simd>::add_strip;
  return kernels;
}

}  // namespace blindfetch::cpu
