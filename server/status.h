// The one place where an exception becomes a gRPC status.
#pragma once

#include <grpcpp/support/status.h>

namespace blindfetch {

// Call it while handling an exception. A client's own mistakes are sent back and never logged; the
// server's failures are logged, and their details, such as paths, are not sent.
grpc::Status current_exception_status();

}  // namespace blindfetch
