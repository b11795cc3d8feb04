#include "crypto/rlwe/params.h"

#include <cmath>
#include <span>

#include "crypto/security.h"

namespace blindfetch::rlwe {
namespace {

size_t seeded_bytes_of(size_t degree, std::span<const uint32_t> primes) {
  size_t bytes = kSeedBytes;
  for (const uint32_t prime : primes) bytes += residue_fields(1, degree, prime).row_bytes();
  return bytes;
}

}  // namespace

std::vector<uint32_t> ModulusChain::key_primes() const {
  std::vector<uint32_t> all = primes;
  if (special_prime != 0) all.push_back(special_prime);
  return all;
}

uint32_t ModulusChain::security() const {
  double bits = 0;
  for (const uint32_t prime : key_primes()) bits += std::log2(prime);
  return security_level(degree, bits);
}

size_t ModulusChain::seeded_bytes() const { return seeded_bytes_of(degree, primes); }

size_t ModulusChain::key_bytes() const {
  return primes.size() * seeded_bytes_of(degree, key_primes());
}

ModulusChain ModulusChain::shortened(size_t count) const {
  ModulusChain shorter = *this;
  shorter.primes.resize(count);
  return shorter;
}

double RlweParams::substitution_variance() const {
  // Dividing by the special prime rounds both halves, and each digit multiplies an error.
  double twelfths = 1 + (degree * 2.0 / 3);
  for (const double prime : primes) {
    twelfths += degree * std::pow(kErrorDeviation * prime / special_prime, 2);
  }
  return twelfths / 12;
}

}  // namespace blindfetch::rlwe
