// Fetching many slots by one query to each bucket of a batch code, under any scheme.
#pragma once

#include "schemes/api/scheme_client.h"

namespace blindfetch::batch {

// Returns a client for one of a database's `batch_offers`. A stream takes up to the code's number
// of keys, and has the same messages however many it is given. Its decoder throws kVerification if
// they could not be matched to buckets. Throws as `open_offer` does, and kVerification if the
// manifest has no sound batch code.
std::unique_ptr<SchemeClient> open_batch_offer(const v1::Manifest& manifest, const v1::Offer& offer,
                                               const ThreatModel& threat_model = {});

}  // namespace blindfetch::batch
