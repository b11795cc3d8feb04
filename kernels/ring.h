// The ring Z_Q[X]/(X^N + 1), with Q a product of word-sized primes, and its transform tables.
//
// In NTT form, position i of a residue holds the value at psi^exponent(i), where psi is the least
// primitive 2N-th root of unity mod that prime and exponent(i) = 2 * bit_reverse(i) + 1.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/modular.h"

namespace blindfetch {

inline constexpr uint32_t kMinLogDegree = 10;
inline constexpr uint32_t kMaxLogDegree = 14;

struct Prime {
  uint32_t value;
  uint32_t inverse_degree;
  uint32_t inverse_degree_quotient;
  Divisor divisor;
  // x / Q is the sum, mod 1, of each residue of x times this over 2^64.
  uint64_t fraction;
  // The products of residues that a 64-bit sum can take after `fold_sum`.
  uint32_t lazy_terms;

  // The precomputed quotient that `multiply_lazy` needs.
  BLINDFETCH_ANYWHERE uint32_t quotient_of(uint32_t factor) const {
    return static_cast<uint32_t>(divisor.divide(uint64_t{factor} << 32U));
  }
};

// A ring's tables where one device can read them.
struct RingView {
  uint32_t log_degree;
  uint32_t prime_count;
  const Prime* primes;
  const uint32_t* tables;
  PrimePair pair;  // set where prime_count is 2

  BLINDFETCH_ANYWHERE size_t degree() const { return size_t{1} << log_degree; }
  BLINDFETCH_ANYWHERE size_t poly_words() const { return size_t{prime_count} << log_degree; }

  // psi^bit_reverse(i) for each i, followed by their quotients.
  BLINDFETCH_ANYWHERE const uint32_t* roots(size_t prime) const {
    return tables + (4 * prime * degree());
  }
  // The same for 1 / psi.
  BLINDFETCH_ANYWHERE const uint32_t* inverse_roots(size_t prime) const {
    return roots(prime) + (2 * degree());
  }
  // bit_reverse(i) for each i.
  BLINDFETCH_ANYWHERE const uint32_t* reversed() const { return roots(prime_count); }

  // The position whose value X -> X^exponent brings to `position`.
  BLINDFETCH_ANYWHERE uint32_t source_position(size_t position, uint32_t exponent) const {
    const uint32_t product = ((2 * reversed()[position]) + 1) * exponent;
    return reversed()[(product >> 1U) & (degree() - 1)];
  }
};

// For the operations that are defined on two primes only.
const PrimePair& prime_pair(const RingView& ring);

class Ring {
 public:
  // Primes are distinct, below 2^30 and 1 mod 2 * degree.
  Ring(size_t degree, std::span<const uint32_t> primes);

  size_t degree() const { return size_t{1} << log_degree_; }
  size_t poly_words() const { return degree() * primes_.size(); }
  const std::vector<Prime>& primes() const { return primes_; }
  const std::vector<uint32_t>& tables() const { return tables_; }

  // For devices that read host memory.
  RingView view() const;

  uint32_t exponent_at(size_t position) const { return (2 * view().reversed()[position]) + 1; }
  size_t position_of(uint32_t exponent) const {
    return view().reversed()[(exponent >> 1U) & (degree() - 1)];
  }

 private:
  uint32_t log_degree_;
  std::vector<Prime> primes_;
  std::vector<uint32_t> tables_;
  PrimePair pair_{};
};

// For public values only: these branch and divide.
uint32_t power_mod(uint64_t base, uint64_t exponent, uint32_t modulus);
inline uint32_t inverse_mod(uint64_t x, uint32_t prime) { return power_mod(x, prime - 2, prime); }

}  // namespace blindfetch
