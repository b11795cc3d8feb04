// One Fetch stream over gRPC.
#pragma once

#include <grpcpp/server_context.h>
#include <grpcpp/support/server_callback.h>

#include <chrono>

#include "server/library.h"

namespace blindfetch {

using FetchReactor = grpc::ServerBidiReactor<v1::FetchRequest, v1::FetchResponse>;

// The stream frees itself when it is done. It is ended if it waits on its client for `patience`.
FetchReactor* start_fetch_stream(grpc::CallbackServerContext& context, const Library& library,
                                 std::chrono::milliseconds patience);

}  // namespace blindfetch
