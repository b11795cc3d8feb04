#include "kernels/cpu/cmux.h"

#include "kernels/cmux.h"

namespace blindfetch::cpu {
namespace {

// The fewest gates that are worth waking a thread for.
constexpr size_t kGatesInTask = 2;

void run_gate(const IsaKernels& isa, const RingView& ring, const CmuxGates& gates, size_t row,
              size_t column, Scratch& scratch) {
  const size_t degree = ring.degree();
  // Each of these has the mask's part, and then the body's.
  auto* digits = scratch.get<uint32_t>(8 * degree);
  uint32_t* transformed = digits + (2 * degree);  // mod one prime
  uint32_t* products = transformed + (2 * degree);

  const uint32_t* first_mask = gates.first.masks.at(row, column);
  const uint32_t* first_body = gates.first.bodies.at(row, column);
  isa.difference_digits(degree, digits, first_mask, gates.second.masks.at(row, column),
                        gates.mask_base);
  isa.difference_digits(degree, digits + degree, first_body, gates.second.bodies.at(row, column),
                        gates.body_base);

  for (size_t p = 0; p < 2; ++p) {
    const Prime& prime = ring.primes[p];
    const size_t start = p * degree;
    const Transform forward{degree, prime.value, ring.roots(p)};
    isa.digit_ntt(forward, transformed, digits);
    isa.digit_ntt(forward, transformed + degree, digits + degree);
    const auto multiply = [&](uint32_t* to, const Polys& factors) {
      const auto factor = [&](size_t index) {
        const uint32_t* values = factors.at(row, index) + start;
        return Factor{values, values + ring.poly_words()};
      };
      isa.inverse_ntt_of_products({degree, prime.value, ring.inverse_roots(p)}, to + start,
                                  {transformed, factor(0), transformed + degree, factor(1)},
                                  {&prime.inverse_degree, &prime.inverse_degree_quotient});
    };
    multiply(products, gates.mask_factors);
    multiply(products + ring.poly_words(), gates.body_factors);
  }

  const uint64_t fractions[2] = {ring.primes[0].fraction, ring.primes[1].fraction};
  isa.add_switched(degree, gates.to.masks.at(row, column), first_mask, products, fractions);
  isa.add_switched(degree, gates.to.bodies.at(row, column), first_body,
                   products + ring.poly_words(), fractions);
}

}  // namespace

void cmux(Workers& workers, const RingView& ring, const CmuxGates& gates) {
  check_cmux(ring, gates);
  const Polys& shape = gates.to.masks;
  workers.for_each(shape.count(), kGatesInTask, [&](size_t gate, Scratch& scratch) {
    run_gate(workers.isa(), ring, gates, gate / shape.columns, gate % shape.columns, scratch);
  });
}

}  // namespace blindfetch::cpu
