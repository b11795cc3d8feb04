#include "schemes/api/threat_model.h"

#include <algorithm>

#include "base/error.h"

namespace blindfetch {

ThreatModel ThreatModel::among(size_t parties, std::optional<size_t> threshold, size_t ramp) {
  if (parties == 0 || parties > kMaxParties) {
    fail(ErrorKind::kInput, "name from 1 to ", kMaxParties, " servers, not ", parties);
  }
  if (parties == 1) {
    if (!threshold && ramp == 1) return {};
    fail(ErrorKind::kInput, "--threshold and --ramp need several parties; repeat --server");
  }
  const ThreatModel threat_model{parties, threshold.value_or(ramp < parties ? parties - ramp : 1),
                                 ramp};
  if (threat_model.threshold == 0 || ramp == 0) {
    fail(ErrorKind::kInput, "--threshold and --ramp must be at least 1");
  }
  if (std::max(threat_model.threshold, ramp) > parties || threat_model.needed() > parties) {
    fail(ErrorKind::kInput, "--threshold ", threat_model.threshold, " and --ramp ", ramp,
         " need as many parties as their sum, and ", parties,
         " are named; lower one, or add a --server");
  }
  return threat_model;
}

}  // namespace blindfetch
