#include "kernels/cpu/cmux.h"

#include <algorithm>

#include "kernels/cmux.h"

namespace blindfetch::cpu {
namespace {

// A thread takes a run of gates: enough to be worth waking it for, and more if there are plenty,
// since the inputs of each but the first are prefetched.
constexpr size_t kLeastGateRun = 2;
constexpr size_t kMostGateRun = 16;

// Computes the gate with this number, and prefetches the inputs of gate `next`.
void run_gate(const IsaKernels& isa, const RingView& ring, const CmuxGates& gates, size_t gate,
              size_t next, Scratch& scratch) {
  const size_t columns = gates.to.masks.columns;
  const size_t row = gate / columns;
  const size_t column = gate % columns;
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
    const WordCiphertexts& ahead = p == 0 ? gates.first : gates.second;
    isa.digit_ntt(forward, transformed, digits, ahead.masks.at(next / columns, next % columns));
    isa.digit_ntt(forward, transformed + degree, digits + degree,
                  ahead.bodies.at(next / columns, next % columns));
    const auto multiply = [&](uint32_t* to, const Polys& factors, const Polys& outputs) {
      const auto factor = [&](size_t index) {
        const uint32_t* values = factors.at(row, index) + start;
        return Factor{values, values + ring.poly_words()};
      };
      isa.inverse_ntt_of_products({degree, prime.value, ring.inverse_roots(p)}, to + start,
                                  {transformed, factor(0), transformed + degree, factor(1)},
                                  {&prime.inverse_degree, &prime.inverse_degree_quotient},
                                  outputs.at(row, column));
    };
    multiply(products, gates.mask_factors, gates.to.masks);
    multiply(products + ring.poly_words(), gates.body_factors, gates.to.bodies);
  }

  const uint64_t fractions[2] = {ring.primes[0].fraction, ring.primes[1].fraction};
  isa.add_switched(degree, gates.to.masks.at(row, column), first_mask, products, fractions);
  isa.add_switched(degree, gates.to.bodies.at(row, column), first_body,
                   products + ring.poly_words(), fractions);
}

}  // namespace

void cmux(Workers& workers, const RingView& ring, const CmuxGates& gates) {
  check_cmux(ring, gates);
  const size_t count = gates.to.masks.count();
  const size_t run = std::clamp(count / (8 * workers.threads()), kLeastGateRun, kMostGateRun);
  workers.for_each(count, run, [&](size_t gate, Scratch& scratch) {
    const bool ends_run = (gate + 1) % run == 0 || gate + 1 == count;
    run_gate(workers.isa(), ring, gates, gate, ends_run ? gate : gate + 1, scratch);
  });
}

}  // namespace blindfetch::cpu
