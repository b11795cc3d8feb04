// A client that breaks its streams, for the soak.
#pragma once

#include "client/core/connection.h"

namespace blindfetch::bench {

// Each of its streams hangs up or sends something malformed, and so fails its look-up.
std::shared_ptr<Connection> sabotaged(std::shared_ptr<Connection> server, uint64_t seed);

}  // namespace blindfetch::bench
