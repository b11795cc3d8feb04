#include "crypto/damgard_jurik/public_key.h"

#include <algorithm>

namespace blindfetch::damgard_jurik {

Integer read_integer(ByteView bytes) {
  Integer value;
  mpz_import(value.get_mpz_t(), bytes.size(), -1, 1, 0, 0, bytes.data());
  return value;
}

void write_integer(const Integer& value, ByteSpan bytes) {
  Integer low;
  mpz_fdiv_r_2exp(low.get_mpz_t(), value.get_mpz_t(), 8 * bytes.size());
  std::ranges::fill(bytes, 0);
  mpz_export(bytes.data(), nullptr, -1, 1, 0, 0, low.get_mpz_t());
}

Integer power(const Integer& base, size_t exponent) {
  Integer result;
  mpz_pow_ui(result.get_mpz_t(), base.get_mpz_t(), exponent);
  return result;
}

Integer reduced(const Integer& value, const Integer& modulus) {
  Integer result;
  mpz_mod(result.get_mpz_t(), value.get_mpz_t(), modulus.get_mpz_t());
  return result;
}

// Terms are kept mod level! * modulus, so each division is exact and needs no inverse, which a
// client's modulus need not have. After dividing by i!, a term is still right mod the modulus.
Integer power_near_one(const Integer& small, const Integer& exponent, size_t level,
                       const Integer& modulus) {
  const Integer wider = modulus * Integer::factorial(level);
  Integer term = 1;
  Integer factorial = 1;
  Integer sum = 1;
  for (size_t i = 1; i <= level; ++i) {
    term = reduced(term * (exponent - (i - 1)) * small, wider);
    factorial *= i;
    sum += term / factorial;
  }
  return reduced(sum, modulus);
}

}  // namespace blindfetch::damgard_jurik
