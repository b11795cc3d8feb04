// The calls of blindfetch.v1.Pir.
#pragma once

#include <atomic>

#include "base/task_queue.h"
#include "blindfetch/v1/pir.grpc.pb.h"
#include "server/admission_controller.h"
#include "server/database_registry.h"
#include "server/event_loop.h"
#include "server/key_quota.h"
#include "server/metrics.h"

namespace blindfetch {

// Every method runs on the event loops, and Fetch has its messages unparsed.
using PirMethods = v1::Pir::WithAsyncMethod_Describe<
    v1::Pir::WithAsyncMethod_Probe<v1::Pir::WithAsyncMethod_Catalog<
        v1::Pir::WithRawMethod_Fetch<v1::Pir::WithAsyncMethod_Evaluate<v1::Pir::Service>>>>>;

// Admits each call, answers it from the registry, and counts it in the metrics. StreamCall does the
// same for streams, with the parts that this gives it.
class PirService final : public PirMethods {
 public:
  // Copies `limits`. The other arguments must outlive the service.
  PirService(const DatabaseRegistry& registry, const ServiceLimits& limits,
             AdmissionController& admission, Metrics& metrics);

  // Has a loop wait for the service's calls.
  void await_calls(EventLoop& loop);

  // Runs the start of a call's work if the server is ready, and returns its status.
  grpc::Status attempt(const grpc::ServerContext& context,
                       const std::function<void(const Caller&)>& work) const;

  // These return what the service was made with.
  const DatabaseRegistry& registry() const { return registry_; }
  const ServiceLimits& limits() const { return limits_; }
  AdmissionController& admission() const { return admission_; }
  Metrics& metrics() const { return metrics_; }

  // Returns a thread for slow work that no client waits for.
  TaskQueue& background() { return background_; }

  // Returns the count of each client's keys, or null if they have no limit.
  KeyQuota* key_quota() { return key_quota_.get(); }

  // Returns the threads that evaluate that many keys. A few do not wait behind others' many.
  TaskQueue& evaluators(size_t keys) { return keys <= 16 ? few_keys_ : many_keys_; }

  // Until this is set, every call is UNAVAILABLE.
  std::atomic<bool> prepared = false;
  // Once this is set, Describe is UNAVAILABLE, so look-ups that have begun go on and no other
  // begins.
  std::atomic<bool> stopping = false;
  // When a look-up last made a call, whether or not it was taken.
  mutable std::atomic<std::chrono::steady_clock::time_point> last_call;

 private:
  grpc::Status answer(const grpc::ServerContext& context, const char* method,
                      const std::function<void()>& work);
  grpc::Status describe(const grpc::ServerContext& context, const v1::DescribeRequest& request,
                        v1::DescribeResponse& response);
  grpc::Status probe(const grpc::ServerContext& context, const v1::ProbeRequest& request,
                     v1::ProbeResponse& response);

  const DatabaseRegistry& registry_;
  ServiceLimits limits_;
  AdmissionController& admission_;
  Metrics& metrics_;
  std::unique_ptr<KeyQuota> key_quota_;
  TaskQueue background_{1};
  TaskQueue few_keys_;
  TaskQueue many_keys_;
};

}  // namespace blindfetch
