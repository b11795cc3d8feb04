// The methods of blindfetch.v1.Pir over gRPC.
#pragma once

#include "blindfetch/v1/pir.grpc.pb.h"
#include "server/event_loop.h"
#include "server/pir_service.h"

namespace blindfetch {

// Every method runs on the event loops, and Fetch has its messages unparsed.
using PirMethods = v1::Pir::WithAsyncMethod_Describe<
    v1::Pir::WithAsyncMethod_Probe<v1::Pir::WithAsyncMethod_Catalog<
        v1::Pir::WithRawMethod_Fetch<v1::Pir::WithAsyncMethod_Evaluate<v1::Pir::Service>>>>>;

// Admits each quick call, answers it, and counts it in the metrics. StreamCall does the same for
// the others.
class GrpcService final : public PirMethods {
 public:
  // `service` must outlive this object.
  explicit GrpcService(PirService& service) : service_(service) {}

  // Has a loop wait for the service's calls.
  void await_calls(EventLoop& loop);

  // Does as PirService::attempt, and tells the work who calls.
  grpc::Status attempt(const grpc::ServerContext& context,
                       const std::function<void(const Caller&)>& work) const;

  PirService& service() const { return service_; }

 private:
  grpc::Status answer(const grpc::ServerContext& context, const char* method,
                      const std::function<void()>& work);
  grpc::Status describe(const grpc::ServerContext& context, const v1::DescribeRequest& request,
                        v1::DescribeResponse& response);
  grpc::Status probe(const grpc::ServerContext& context, const v1::ProbeRequest& request,
                     v1::ProbeResponse& response);

  PirService& service_;
};

}  // namespace blindfetch
