// Answering a request to evaluate the OPRF of hidden records.
#pragma once

#include "blindfetch/v1/pir.pb.h"
#include "layouts/hiding/owner_secret.h"

namespace blindfetch {

// Returns how many keys a request has. Throws kStale unless `secret` is the one that it names,
// which a null one is not, and kInput if it has none, too many or part of one.
size_t count_keys(const v1::EvaluateRequest& request, const hiding::OwnerSecret* secret);

// Returns the response to a request that `count_keys` has taken. Throws kInput for a bad element.
v1::EvaluateResponse evaluate_keys(const v1::EvaluateRequest& request,
                                   const hiding::OwnerSecret& secret);

}  // namespace blindfetch
