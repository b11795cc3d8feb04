#include "kernels/cpu/poly_arithmetic.h"

#include <algorithm>
#include <array>

#include "kernels/chacha.h"
#include "kernels/cpu/bit_fields.h"

namespace blindfetch::cpu {
namespace {

template <class Visit>
void for_each_poly(const Polys& polys, Visit visit) {
  for (size_t row = 0; row < polys.rows; ++row) {
    for (size_t column = 0; column < polys.columns; ++column) visit(row, column);
  }
}

template <class Visit>
void for_each_residue(const RingView& ring, const Polys& polys, Visit visit) {
  for_each_poly(polys, [&](size_t row, size_t column) {
    for (size_t p = 0; p < ring.prime_count; ++p) visit(row, column, p, p * ring.degree());
  });
}

}  // namespace

void PolyArithmetic::ntt(const RingView& ring, const Polys& polys) const {
  for_each_residue(ring, polys, [&](size_t row, size_t column, size_t p, size_t start) {
    isa_->ntt({ring.degree(), ring.primes[p].value, ring.roots(p)}, polys.at(row, column) + start);
  });
}

void PolyArithmetic::inverse_ntt(const RingView& ring, const Polys& polys) const {
  for_each_residue(ring, polys, [&](size_t row, size_t column, size_t p, size_t start) {
    const Prime& prime = ring.primes[p];
    isa_->inverse_ntt({ring.degree(), prime.value, ring.inverse_roots(p)},
                      polys.at(row, column) + start,
                      {&prime.inverse_degree, &prime.inverse_degree_quotient});
  });
}

void PolyArithmetic::lift(const RingView& ring, const Polys& to, const Polys& from,
                          uint32_t modulus) const {
  for_each_residue(ring, to, [&](size_t row, size_t column, size_t p, size_t start) {
    isa_->lift({ring.degree(), ring.primes[p].value, ring.roots(p)}, to.at(row, column) + start,
               from.at(row, column), modulus);
  });
}

void PolyArithmetic::uniform(const RingView& ring, const Polys& to, const Polys& seeds) const {
  for_each_residue(ring, to, [&](size_t row, size_t column, size_t p, size_t start) {
    fill_uniform(ring.degree(), to.at(row, column) + start, seeds.at(row, column),
                 static_cast<uint32_t>(p), ring.primes[p].value);
  });
}

void PolyArithmetic::make_factors(const RingView& ring, const Polys& polys,
                                  const PolyKernels& isa) {
  for_each_residue(ring, polys, [&](size_t row, size_t column, size_t p, size_t start) {
    uint32_t* values = polys.at(row, column) + start;
    isa.make_quotients(ring.degree(), values + ring.poly_words(), values, ring.primes[p].value,
                       ring.primes[p].divisor.reciprocal);
  });
}

void PolyArithmetic::multiply(const RingView& ring, const Polys& to, const Polys& from,
                              const Polys& factors, Output output) const {
  for_each_residue(ring, to, [&](size_t row, size_t column, size_t p, size_t start) {
    const uint32_t* factor = factors.at(row, column) + start;
    isa_->multiply({ring.degree(), ring.primes[p].value, nullptr}, to.at(row, column) + start,
                   from.at(row, column) + start, {factor, factor + ring.poly_words()},
                   output == Output::kAdd);
  });
}

void PolyArithmetic::switch_modulus(const RingView& ring, const Polys& to, const Polys& from,
                                    uint32_t bits) const {
  std::vector<uint64_t> fractions(ring.prime_count);
  for (size_t p = 0; p < fractions.size(); ++p) fractions[p] = ring.primes[p].fraction;
  for_each_poly(to, [&](size_t row, size_t column) {
    isa_->switch_modulus(ring.degree(), to.at(row, column), from.at(row, column), fractions.data(),
                         fractions.size(), bits);
  });
}

void PolyArithmetic::pack(const BitFields& fields, Rows<uint8_t> to, Rows<const uint32_t> from) {
  for (size_t row = 0; row < fields.rows; ++row) pack_row(fields, to[row], from[row]);
}

void PolyArithmetic::unpack(const BitFields& fields, Rows<uint32_t> to,
                            Rows<const uint8_t> from) const {
  for (size_t row = 0; row < fields.rows; ++row) unpack_row(*isa_, fields, to[row], from[row]);
}

void PolyArithmetic::fill_uniform(size_t degree, uint32_t* to, const uint32_t* seed, uint32_t index,
                                  uint32_t prime) const {
  for (uint32_t first = 0; first < degree / kChachaWords; first += kBlockWords) {
    alignas(64) std::array<uint32_t, kBlockWords * kChachaWords> transposed;
    uint32_t again = isa_->attempt_uniform(transposed.data(), seed, first, index, prime);
    isa_->transpose_block(to + (first * kChachaWords), kChachaWords, transposed.data(),
                          kBlockWords);
    for (uint32_t block = first; again != 0; ++block, again /= 2) {
      if (again % 2 == 0) continue;
      uint32_t residues[kChachaWords];
      uniform_block(residues, seed, block, index, prime);
      std::copy_n(residues, kChachaWords, to + (block * kChachaWords));
    }
  }
}

}  // namespace blindfetch::cpu
