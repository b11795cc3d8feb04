#include "kernels/ring.h"

#include <algorithm>
#include <bit>

#include "base/error.h"

namespace blindfetch {
namespace {

bool is_prime(uint32_t value) {
  for (uint32_t divisor = 2; divisor * divisor <= value; ++divisor) {
    if (value % divisor == 0) return false;
  }
  return value > 1;
}

uint32_t least_primitive_root(uint32_t prime, size_t degree) {
  uint64_t root = 1;
  for (uint32_t base = 2; power_mod(root, degree, prime) != prime - 1; ++base) {
    root = power_mod(base, (prime - 1) / (2 * degree), prime);
  }
  // The primitive roots are the odd powers of any one of them.
  const uint64_t square = root * root % prime;
  uint64_t least = root;
  for (size_t i = 1; i < degree; ++i) {
    root = root * square % prime;
    least = std::min(least, root);
  }
  return static_cast<uint32_t>(least);
}

void append_powers(std::vector<uint32_t>& tables, const Prime& prime, uint32_t root,
                   const std::vector<uint32_t>& reversed) {
  const size_t start = tables.size();
  tables.resize(start + (2 * reversed.size()));
  const uint32_t root_quotient = prime.quotient_of(root);
  uint32_t power = 1;
  for (const uint32_t position : reversed) {
    tables[start + position] = power;
    tables[start + reversed.size() + position] = prime.quotient_of(power);
    power = multiply_mod(power, root, root_quotient, prime.value);
  }
}

uint64_t fraction_of(uint32_t prime, std::span<const uint32_t> all) {
  uint64_t others = 1;
  for (const uint32_t other : all) others = other == prime ? others : others * other % prime;
  return static_cast<uint64_t>(((Uint128{inverse_mod(others, prime)} << 64U) + (prime / 2)) /
                               prime);
}

uint32_t lazy_terms_of(uint64_t prime) {
  const uint64_t folded = uint64_t{UINT32_MAX} * (((uint64_t{1} << 32U) % prime) + 1);
  return static_cast<uint32_t>(
      std::min<uint64_t>((UINT64_MAX - folded) / ((prime - 1) * (prime - 1)), 1U << 20U));
}

}  // namespace

uint32_t power_mod(uint64_t base, uint64_t exponent, uint32_t modulus) {
  uint64_t result = 1;
  for (base %= modulus; exponent != 0; exponent >>= 1U, base = base * base % modulus) {
    if ((exponent & 1U) != 0) result = result * base % modulus;
  }
  return static_cast<uint32_t>(result);
}

const PrimePair& prime_pair(const RingView& ring) {
  if (ring.prime_count != 2) {
    fail(ErrorKind::kInput, "this operation needs a ring of two primes, not ", ring.prime_count);
  }
  return ring.pair;
}

Ring::Ring(size_t degree, std::span<const uint32_t> primes)
    : log_degree_(static_cast<uint32_t>(std::countr_zero(degree))) {
  if (!std::has_single_bit(degree) || log_degree_ < kMinLogDegree || log_degree_ > kMaxLogDegree) {
    fail(ErrorKind::kInput, "ring degree ", degree, " is not a power of two from ",
         1U << kMinLogDegree, " to ", 1U << kMaxLogDegree);
  }
  if (primes.empty()) fail(ErrorKind::kInput, "a ring needs at least one prime");
  std::vector<uint32_t> reversed(degree);
  for (size_t i = 1; i < degree; ++i) {
    reversed[i] = (reversed[i / 2] / 2) | static_cast<uint32_t>((i % 2) * degree / 2);
  }
  for (const uint32_t value : primes) {
    if (value >= 1U << 30U || value % (2 * degree) != 1 || !is_prime(value) ||
        std::ranges::count(primes, value) != 1) {
      fail(ErrorKind::kInput, "modulus ", value, " is not a distinct prime below 2^30 and 1 mod ",
           2 * degree);
    }
    Prime prime{value,
                inverse_mod(degree, value),
                0,
                Divisor::of(value),
                fraction_of(value, primes),
                lazy_terms_of(value)};
    prime.inverse_degree_quotient = prime.quotient_of(prime.inverse_degree);
    primes_.push_back(prime);
    const uint32_t root = least_primitive_root(value, degree);
    append_powers(tables_, prime, root, reversed);
    append_powers(tables_, prime, inverse_mod(root, value), reversed);
  }
  tables_.insert(tables_.end(), reversed.begin(), reversed.end());
  if (primes.size() == 2) {
    const uint32_t inverse = inverse_mod(primes[0], primes[1]);
    pair_ = {primes[0], primes[1], ((primes[0] / primes[1]) + 1) * primes[1], inverse,
             primes_[1].quotient_of(inverse)};
  }
}

RingView Ring::view() const {
  return {log_degree_, static_cast<uint32_t>(primes_.size()), primes_.data(), tables_.data(),
          pair_};
}

}  // namespace blindfetch
