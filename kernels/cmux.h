// The limits of Device::cmux, which are the same on every device.
#pragma once

#include <algorithm>

#include "base/error.h"
#include "kernels/ring.h"
#include "kernels/views.h"

namespace blindfetch {

// The greatest degree of a ring, and the greatest base of a digit.
inline constexpr size_t kMaxCmuxDegree = 4096;
inline constexpr uint32_t kMaxCmuxBase = 1U << 24U;

// Throws a kInput Error unless the degree and the bases are within those limits, and the ring has
// two primes, each above both bases. It reads none of the device's memory.
inline void check_cmux(const RingView& ring, const CmuxGates& gates) {
  const PrimePair& pair = prime_pair(ring);
  if (ring.degree() > kMaxCmuxDegree) {
    fail(ErrorKind::kInput, "a CMux gate takes degrees up to ", kMaxCmuxDegree, ", not ",
         ring.degree());
  }
  const uint32_t base = std::max(gates.mask_base, gates.body_base);
  const uint32_t most = std::min({kMaxCmuxBase, pair.first - 1, pair.second - 1});
  if (base > most) {
    fail(ErrorKind::kInput, "a CMux gate in this ring takes bases up to ", most, ", not ", base);
  }
}

}  // namespace blindfetch
