// gRPC's standard health checks.
#pragma once

#include <atomic>

#include "blindfetch/internal/health.grpc.pb.h"
#include "server/event_loop.h"

namespace blindfetch {

// Answers for the server as a whole and for the look-up service, on the event loops. gRPC's own
// health service would start threads that read from every socket too. Those slow each look-up, and
// under a flood they read far ahead of the loops.
class HealthService final : public grpc::health::v1::Health::AsyncService {
 public:
  // Takes no more than `most_watchers` calls of Watch at once.
  explicit HealthService(size_t most_watchers) : most_watchers_(most_watchers) {}

  // Has a loop wait for the service's calls.
  void await_calls(EventLoop& loop);

  // Whether the server takes look-ups.
  std::atomic<bool> is_serving = false;
  // Once this is set, each call of Watch ends when it has told the last status.
  std::atomic<bool> is_stopping = false;

 private:
  using Request = grpc::health::v1::HealthCheckRequest;
  using Response = grpc::health::v1::HealthCheckResponse;

  class Watcher;

  static bool is_known(const Request& request);
  Response::ServingStatus status() const;
  grpc::Status check(const grpc::ServerContext& context, const Request& request,
                     Response& response);

  size_t most_watchers_;
  std::atomic<size_t> watchers_ = 0;
};

}  // namespace blindfetch
