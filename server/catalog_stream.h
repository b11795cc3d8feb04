// One Catalog call over gRPC.
#pragma once

#include <grpcpp/support/server_callback.h>

#include "base/byte_source.h"
#include "server/stream_context.h"

namespace blindfetch {

using CatalogReactor = grpc::ServerWriteReactor<v1::CatalogResponse>;

// Starts sending `catalog` to the client. The returned reactor frees itself when the call is done.
CatalogReactor* start_catalog_stream(StreamContext stream_context, ByteSource catalog);

}  // namespace blindfetch
