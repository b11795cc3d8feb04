// The one place where an exception becomes a gRPC status.
#pragma once

#include <grpcpp/support/status.h>

namespace blindfetch {

// Returns the status for the exception that is being handled, so call it only in a catch block. A
// client's own mistakes are sent back and never logged; the server's failures are logged, and their
// details, such as paths, are not sent.
grpc::Status current_exception_status();

// Returns gRPC's name for a code, such as "NOT_FOUND".
const char* status_name(grpc::StatusCode code);

}  // namespace blindfetch
