#include "schemes/api/offers.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "crypto/security.h"

namespace blindfetch {

void refuse_offer(std::string_view scheme, std::string_view reason) {
  fail(ErrorKind::kVerification, "refusing the server's ", scheme, " parameters: ", reason);
}

void require_secure_ring(std::string_view scheme, uint32_t degree,
                         const std::vector<uint32_t>& primes) {
  double bits = 0;
  for (const uint32_t prime : primes) bits += std::log2(std::max(prime, 1U));
  if (security_level(degree, bits) == 0) {
    refuse_offer(scheme, concat("degree ", degree, " with a ", std::ceil(bits),
                                "-bit modulus is weaker than 128-bit security"));
  }
}

}  // namespace blindfetch
