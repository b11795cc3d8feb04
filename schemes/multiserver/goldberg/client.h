// The client half of `goldberg`: the rows again, from the replies that agree.
#pragma once

#include "schemes/multiserver/rows/client.h"

namespace blindfetch::goldberg {

std::shared_ptr<const rows::Scheme> row_scheme(const v1::Manifest& manifest,
                                               std::string_view parameters,
                                               const ThreatModel& threat_model);

}  // namespace blindfetch::goldberg
