// One Fetch stream over gRPC.
#pragma once

#include <grpcpp/support/server_callback.h>

#include "server/database_registry.h"
#include "server/stream_context.h"

namespace blindfetch {

using FetchReactor = grpc::ServerBidiReactor<v1::FetchRequest, v1::FetchResponse>;

// Starts reading the client's requests and answering them from `registry`. The returned reactor
// frees itself when the call is done.
FetchReactor* start_fetch_stream(StreamContext stream_context, const DatabaseRegistry& registry);

}  // namespace blindfetch
