// One Fetch stream over gRPC.
#pragma once

#include <grpcpp/support/server_callback.h>

#include "server/database_registry.h"
#include "server/stream_context.h"

namespace blindfetch {

using FetchReactor = grpc::ServerBidiReactor<v1::FetchRequest, v1::FetchResponse>;

// The stream frees itself when it is done.
FetchReactor* start_fetch_stream(StreamContext stream_context, const DatabaseRegistry& registry);

}  // namespace blindfetch
