// What the service gives each stream that it takes.
#pragma once

#include <grpcpp/server_context.h>

#include "base/reservation.h"
#include "server/limits.h"
#include "server/metrics.h"

namespace blindfetch {

struct StreamContext {
  grpc::CallbackServerContext& context;
  const ServiceLimits& limits;
  Metrics& metrics;
  Reservation place;  // among the open streams, to be dropped before the stream finishes
};

}  // namespace blindfetch
