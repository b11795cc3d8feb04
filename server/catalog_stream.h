// One Catalog call over gRPC.
#pragma once

#include "server/stream_call.h"

namespace blindfetch {

// Returns a call that waits for the next Catalog request, and sends the catalog that it names.
std::unique_ptr<StreamCall> make_catalog_stream(GrpcService& methods);

}  // namespace blindfetch
