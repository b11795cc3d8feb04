// The calls of blindfetch.v1.Pir.
#pragma once

#include <atomic>

#include "blindfetch/v1/pir.grpc.pb.h"
#include "server/admission_controller.h"
#include "server/catalog_stream.h"
#include "server/fetch_stream.h"

namespace blindfetch {

// Admits each call, answers it from the registry, and counts it in the metrics.
class PirService final : public v1::Pir::CallbackService {
 public:
  // Copies `limits`. The other arguments must outlive the service.
  PirService(const DatabaseRegistry& registry, const ServiceLimits& limits,
             AdmissionController& admission, Metrics& metrics)
      : registry_(registry), limits_(limits), admission_(admission), metrics_(metrics) {}

  grpc::ServerUnaryReactor* Describe(grpc::CallbackServerContext* context,
                                     const v1::DescribeRequest* request,
                                     v1::DescribeResponse* response) override;
  grpc::ServerUnaryReactor* Probe(grpc::CallbackServerContext* context,
                                  const v1::ProbeRequest* request,
                                  v1::ProbeResponse* response) override;
  CatalogReactor* Catalog(grpc::CallbackServerContext* context,
                          const v1::CatalogRequest* request) override;
  FetchReactor* Fetch(grpc::CallbackServerContext* context) override;

  // Until this is set, every call is UNAVAILABLE.
  std::atomic<bool> prepared = false;
  // Once this is set, Describe is UNAVAILABLE, so look-ups that have begun go on and no other
  // begins.
  std::atomic<bool> stopping = false;
  // When a look-up last made a call, whether or not it was taken.
  mutable std::atomic<std::chrono::steady_clock::time_point> last_call;

 private:
  grpc::Status attempt(const grpc::CallbackServerContext& context,
                       const std::function<void(const Caller&)>& work) const;
  grpc::ServerUnaryReactor* answer(grpc::CallbackServerContext& context, const char* method,
                                   const std::function<void()>& work);
  template <class Reactor>
  Reactor* open(grpc::CallbackServerContext& context, const char* method,
                const std::function<Reactor*(StreamContext)>& start);

  const DatabaseRegistry& registry_;
  ServiceLimits limits_;
  AdmissionController& admission_;
  Metrics& metrics_;
};

}  // namespace blindfetch
