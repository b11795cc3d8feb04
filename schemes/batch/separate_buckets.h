// Asking each bucket of a batch code as a database of its own, with secrets of its own. Every
// message of the stream is that of each bucket in turn.
#pragma once

#include "schemes/api/scheme_client.h"

namespace blindfetch::batch {

// Returns a client as ClientScheme::make_for_buckets does, from the scheme's client for one bucket.
// Throws kVerification, naming `scheme`, if a look-up there is not a single query message, or if
// the messages would be past a client's limits.
std::unique_ptr<SchemeClient> ask_separately(std::string_view scheme,
                                             std::unique_ptr<SchemeClient> bucket, size_t buckets);

}  // namespace blindfetch::batch
