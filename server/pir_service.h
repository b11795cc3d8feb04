// The look-up service, whichever protocol carries its calls.
#pragma once

#include <atomic>

#include "base/task_queue.h"
#include "server/admission_controller.h"
#include "server/database_registry.h"
#include "server/key_quota.h"
#include "server/metrics.h"

namespace blindfetch {

// What the calls over gRPC and over HTTP share: the databases, the limits and the metrics. It is
// safe to use from several threads.
class PirService {
 public:
  // Copies `limits`. The other arguments must outlive the service.
  PirService(const DatabaseRegistry& registry, const ServiceLimits& limits,
             AdmissionController& admission, Metrics& metrics);

  // Runs the start of a call's work if the server is ready, and returns its status.
  grpc::Status attempt(const std::function<void()>& work) const;

  // Returns UNAVAILABLE if no look-up may begin because the server is stopping, and otherwise OK.
  grpc::Status status_for_describe() const;

  // Counts a request's keys against a client's quota, and starts evaluating them on another thread.
  // `client` is as AdmissionController names it. Throws as `count_keys` does, or OverLimit.
  std::shared_ptr<AsyncResult<v1::EvaluateResponse>> evaluate(v1::EvaluateRequest request,
                                                              uint64_t client);

  // These return what the service was made with.
  const DatabaseRegistry& registry() const { return registry_; }
  const ServiceLimits& limits() const { return limits_; }
  AdmissionController& admission() const { return admission_; }
  Metrics& metrics() const { return metrics_; }

  // Returns a thread for slow work that no client waits for.
  TaskQueue& background() { return background_; }

  // Until this is set, every call is UNAVAILABLE.
  std::atomic<bool> prepared = false;
  // Once this is set, Describe is UNAVAILABLE, so look-ups that have begun go on and no other
  // begins.
  std::atomic<bool> stopping = false;
  // When a look-up last made a call, whether or not it was taken.
  mutable std::atomic<std::chrono::steady_clock::time_point> last_call;

 private:
  const DatabaseRegistry& registry_;
  ServiceLimits limits_;
  AdmissionController& admission_;
  Metrics& metrics_;
  std::unique_ptr<KeyQuota> key_quota_;  // null if keys have no limit
  TaskQueue background_{1};
  // A few keys do not wait behind others' many.
  TaskQueue few_keys_;
  TaskQueue many_keys_;
};

}  // namespace blindfetch
