// The client half of `cip`: it takes every party's seeds before it asks any.
#pragma once

#include "schemes/multiserver/rows/client.h"

namespace blindfetch::cip {

// Returns `cip` for an offer's parameters, as a rows::SchemeFactory does. `hybrid` uses it too.
std::shared_ptr<const rows::Scheme> row_scheme(const v1::Manifest& manifest,
                                               std::string_view parameters,
                                               const ThreatModel& threat_model);

}  // namespace blindfetch::cip
