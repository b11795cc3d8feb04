// The client half of `goldberg`: it interpolates the wanted rows from the replies that agree.
#pragma once

#include "schemes/multiserver/rows/client.h"

namespace blindfetch::goldberg {

// Returns `goldberg` for an offer's parameters, as a rows::SchemeFactory does. `hybrid` uses it
// too.
std::shared_ptr<const rows::Scheme> row_scheme(const v1::Manifest& manifest,
                                               std::string_view parameters,
                                               const ThreatModel& threat_model);

}  // namespace blindfetch::goldberg
