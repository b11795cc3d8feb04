// What the service gives each stream that it takes.
#pragma once

#include <grpcpp/server_context.h>

#include "base/reservation.h"
#include "server/limits.h"
#include "server/metrics.h"

namespace blindfetch {

// A stream's gRPC call, and the parts of the service that it uses, which outlive it.
struct StreamContext {
  grpc::CallbackServerContext& context;
  const ServiceLimits& limits;
  Metrics& metrics;
  Reservation place;  // counts the stream as open; drop it before finishing the call
};

}  // namespace blindfetch
