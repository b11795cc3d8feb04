// Streams whose parameters are the client's own. Nothing is prepared for them, and nothing is kept
// once they end.
#pragma once

#include "schemes/api/cost_model.h"
#include "schemes/api/scheme_server.h"

namespace blindfetch {

// Opens such streams, and limits the memory that they hold together. It is safe to use from several
// threads.
class ClientDriven {
 public:
  // Returns a session for the parameters in `offer`. Throws kInput if they are weak or do not fit
  // the database, kStale if they are past the description's limits, and QueueFull while other such
  // streams hold the memory that it allows.
  std::unique_ptr<Session> open(ServerContext context, const v1::Database& description,
                                const v1::Offer& offer, const Calibration& calibration) const;

 private:
  std::shared_ptr<std::atomic<uint64_t>> held_ = std::make_shared<std::atomic<uint64_t>>(0);
};

}  // namespace blindfetch
