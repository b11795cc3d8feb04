// Timing the link to a server.
#pragma once

#include "client/core/connection.h"
#include "schemes/api/cost_model.h"

namespace blindfetch {

// Probes each direction that the wishes leave open with up to 145 KiB, and stops early on a slow
// link.
Link measure_link(Connection& server, const Preferences& preferences);

}  // namespace blindfetch
