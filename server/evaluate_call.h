// The Evaluate call, whose work is done off the event loops.
#pragma once

#include "server/stream_call.h"

namespace blindfetch {

// Returns a call that waits for the next Evaluate. `service` must outlive it.
std::unique_ptr<StreamCall> make_evaluate_call(GrpcService& methods);

}  // namespace blindfetch
