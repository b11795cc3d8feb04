// The server's side of the optimizer for a database with a batch code: what it offers for batches.
#pragma once

#include "planner/candidates.h"
#include "schemes/api/scheme_server.h"

namespace blindfetch {

// Returns the candidate for one batch under a scheme that `batch::serves_batches`. A scheme of
// several parties is costed for the options' number of them. Throws kInput, with the reason, if the
// scheme cannot serve the buckets, or if no client would use a batch because single look-ups of as
// many keys move fewer bytes.
Candidate weigh_batches(const ServerScheme& scheme, const v1::Database& database,
                        const SchemeOptions& options);

// Returns the bytes that a server holds for one of a database's `offers`.
uint64_t resident_bytes_of(const v1::Database& database, const v1::Offer& offer);

}  // namespace blindfetch
