#include "schemes/api/threat_model.h"

#include <algorithm>

#include "base/error.h"

namespace blindfetch {

Trust Trust::among(size_t parties, std::optional<size_t> threshold, size_t ramp) {
  if (parties == 0 || parties > kMaxParties) {
    fail(ErrorKind::kInput, "name from 1 to ", kMaxParties, " servers, not ", parties);
  }
  if (parties == 1) {
    if (!threshold && ramp == 1) return {};
    fail(ErrorKind::kInput, "--threshold and --ramp need several parties; repeat --server");
  }
  const Trust trust{parties, threshold.value_or(ramp < parties ? parties - ramp : 1), ramp};
  if (trust.threshold == 0 || ramp == 0) {
    fail(ErrorKind::kInput, "--threshold and --ramp must be at least 1");
  }
  if (std::max(trust.threshold, ramp) > parties || trust.needed() > parties) {
    fail(ErrorKind::kInput, "--threshold ", trust.threshold, " and --ramp ", ramp,
         " need as many parties as their sum, and ", parties,
         " are named; lower one, or add a --server");
  }
  return trust;
}

}  // namespace blindfetch
