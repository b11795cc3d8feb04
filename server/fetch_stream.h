// One Fetch stream over gRPC.
#pragma once

#include "server/stream_call.h"

namespace blindfetch {

// Returns a call that waits for the next Fetch stream, and answers it from the service's databases.
std::unique_ptr<StreamCall> make_fetch_stream(GrpcService& methods);

}  // namespace blindfetch
