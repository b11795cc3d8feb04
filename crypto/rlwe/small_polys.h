// Secrets and errors as polynomials, with no branch or address that depends on their values.
#pragma once

#include "crypto/secret_random.h"
#include "kernels/ring.h"

namespace blindfetch {

// Adds term(i, prime), which lies in (-prime, prime), to each coefficient i.
template <class Term>
void add_terms(const Ring& ring, uint32_t* poly, Term term) {
  const auto degree = static_cast<uint32_t>(ring.degree());
  for (const Prime prime : ring.primes()) {
    for (uint32_t i = 0; i < degree; ++i, ++poly) {
      *poly = reduce_once(*poly + residue_of(term(i, prime), prime.value), prime.value);
    }
  }
}

// Adds a small value to each coefficient of `poly`, mod each of the ring's primes.
inline void add_small(const Ring& ring, uint32_t* poly, const Secret<int8_t>& values) {
  add_terms(ring, poly, [data = values.data()](uint32_t i, const Prime&) { return data[i]; });
}

// Returns the coefficients of poly(X^exponent), for an odd exponent. The positions depend on the
// exponent alone.
inline Secret<int8_t> substituted(const Secret<int8_t>& poly, uint32_t exponent) {
  const size_t degree = poly.size();
  Secret<int8_t> moved(degree);
  for (size_t i = 0; i < degree; ++i) {
    const size_t power = (i * exponent) & ((2 * degree) - 1);
    moved[power & (degree - 1)] = static_cast<int8_t>(power < degree ? poly[i] : -poly[i]);
  }
  return moved;
}

}  // namespace blindfetch
