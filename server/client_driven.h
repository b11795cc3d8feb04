// Streams whose parameters are the client's own. Nothing is prepared for them, and nothing is kept
// once they end.
#pragma once

#include "schemes/api/cost_model.h"
#include "schemes/api/scheme_server.h"

namespace blindfetch {

// Safe from several threads.
class ClientDriven {
 public:
  // Fails with kStale past the description's limits, and with QueueFull while other such streams
  // hold the memory that it allows.
  std::unique_ptr<Session> open(ServerContext context, const v1::Database& description,
                                const v1::Offer& offer, const Calibration& calibration) const;

 private:
  std::shared_ptr<std::atomic<uint64_t>> held_ = std::make_shared<std::atomic<uint64_t>>(0);
};

}  // namespace blindfetch
