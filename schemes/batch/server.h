// Serving the buckets of a batch code. A scheme may have a way of its own. Otherwise each bucket is
// served as a database, and every message of a stream is that of each bucket in turn.
#pragma once

#include "schemes/api/scheme_server.h"

namespace blindfetch::batch {

// Returns whether a scheme is offered for batches, as ClientScheme::takes_batches says.
bool serves_batches(const ServerScheme& scheme);

// Returns the scheme's offer for the buckets of a database that has a batch code. Throws as
// ServerScheme::propose does.
v1::Offer batch_offer(const ServerScheme& scheme, const v1::Manifest& manifest,
                      const SchemeOptions& options = {});

// Prepares the buckets of the context's database for the parameters of such an offer.
std::unique_ptr<SchemeServer> prepare_buckets(const ServerScheme& scheme,
                                              const ServerContext& context,
                                              std::string_view parameters);

}  // namespace blindfetch::batch
