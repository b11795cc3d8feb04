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

// One of a ring's primes, and the constants that kernels need for it.
struct Prime {
  uint32_t value;
  uint32_t inverse_degree;  // 1 / N, mod the prime
  uint32_t inverse_degree_quotient;
  Divisor divisor;
  // x / Q is the sum, mod 1, of each residue of x times this over 2^64.
  uint64_t fraction;
  // How many products of residues a 64-bit sum can take after `fold_sum` without overflow.
  uint32_t lazy_terms;

  // Returns the quotient that `multiply_lazy` needs for this factor.
  BLINDFETCH_ANYWHERE uint32_t quotient_of(uint32_t factor) const {
    return static_cast<uint32_t>(divisor.divide(uint64_t{factor} << 32U));
  }
};

// A non-owning view of a ring's tables, in memory that one device can read.
struct RingView {
  uint32_t log_degree;
  uint32_t prime_count;
  const Prime* primes;
  const uint32_t* tables;
  PrimePair pair;  // set where prime_count is 2

  // These return the degree N, and the words in one polynomial: N for each prime.
  BLINDFETCH_ANYWHERE size_t degree() const { return size_t{1} << log_degree; }
  BLINDFETCH_ANYWHERE size_t poly_words() const { return size_t{prime_count} << log_degree; }

  // Returns psi^bit_reverse(i) for each i, mod the prime with this index, and then their quotients.
  BLINDFETCH_ANYWHERE const uint32_t* roots(size_t prime) const {
    return tables + (4 * prime * degree());
  }

  // Returns a table like that of `roots`, for 1 / psi.
  BLINDFETCH_ANYWHERE const uint32_t* inverse_roots(size_t prime) const {
    return roots(prime) + (2 * degree());
  }

  // Returns the table of bit_reverse(i) for each i.
  BLINDFETCH_ANYWHERE const uint32_t* reversed() const { return roots(prime_count); }

  // Returns the position in NTT form whose value X -> X^exponent brings to `position`.
  BLINDFETCH_ANYWHERE uint32_t source_position(size_t position, uint32_t exponent) const {
    const uint32_t product = ((2 * reversed()[position]) + 1) * exponent;
    return reversed()[(product >> 1U) & (degree() - 1)];
  }
};

// Returns the Chinese remainder map of a ring of two primes. Throws a kInput Error for any other.
const PrimePair& prime_pair(const RingView& ring);

// A ring that owns its tables, in the host's memory. DeviceRing copies them to a device.
class Ring {
 public:
  // Computes the tables. Throws a kInput Error unless the degree is a power of two from
  // 2^kMinLogDegree to 2^kMaxLogDegree, and there are one or more distinct primes, each below 2^30
  // and 1 mod 2 * degree.
  Ring(size_t degree, std::span<const uint32_t> primes);

  // These return the degree, the words in one polynomial, and the data that a RingView points to.
  size_t degree() const { return size_t{1} << log_degree_; }
  size_t poly_words() const { return degree() * primes_.size(); }
  const std::vector<Prime>& primes() const { return primes_; }
  const std::vector<uint32_t>& tables() const { return tables_; }

  // Returns a view for devices that read host memory. It is valid for as long as the ring lives.
  RingView view() const;

  // These convert a position in NTT form to its odd exponent of psi, and back.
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

// Returns base^exponent mod modulus. It branches and divides, so its operands must be public.
uint32_t power_mod(uint64_t base, uint64_t exponent, uint32_t modulus);

// Returns 1 / x mod a prime that does not divide x. Its operands must be public.
inline uint32_t inverse_mod(uint64_t x, uint32_t prime) { return power_mod(x, prime - 2, prime); }

}  // namespace blindfetch
