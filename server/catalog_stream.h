// One Catalog call over gRPC.
#pragma once

#include <grpcpp/server_context.h>
#include <grpcpp/support/server_callback.h>

#include <chrono>

#include "base/byte_source.h"
#include "blindfetch/v1/pir.pb.h"

namespace blindfetch {

using CatalogReactor = grpc::ServerWriteReactor<v1::CatalogResponse>;

// The stream frees itself when it is done. It is cancelled if a piece waits for `patience`.
CatalogReactor* start_catalog_stream(grpc::CallbackServerContext& context, ByteSource catalog,
                                     std::chrono::milliseconds patience);

}  // namespace blindfetch
