#include "server/pir_service.h"

#include <grpc/grpc_security_constants.h>

#include "base/thread_pool.h"
#include "rpc/credentials.h"
#include "server/catalog_stream.h"
#include "server/evaluate_call.h"
#include "server/fetch_stream.h"
#include "server/unary_call.h"

namespace blindfetch {
namespace {

std::string_view view_of(const grpc::string_ref& text) { return {text.data(), text.size()}; }

}  // namespace

PirService::PirService(const DatabaseRegistry& registry, const ServiceLimits& limits,
                       AdmissionController& admission, Metrics& metrics)
    : registry_(registry),
      limits_(limits),
      admission_(admission),
      metrics_(metrics),
      key_quota_(limits.keys_per_day ? std::make_unique<KeyQuota>(*limits.keys_per_day) : nullptr),
      few_keys_(registry.secret() ? available_threads() : 0),
      many_keys_(registry.secret() ? available_threads() : 0) {}

grpc::Status PirService::attempt(const grpc::ServerContext& context,
                                 const std::function<void(const Caller&)>& work) const {
  if (!prepared) return {grpc::StatusCode::UNAVAILABLE, "the server is still preparing"};
  last_call = std::chrono::steady_clock::now();
  try {
    const std::string peer = context.peer();
    Caller caller{.peer = peer};
    const auto& headers = context.client_metadata();
    if (const auto header = headers.find("authorization"); header != headers.end()) {
      caller.authorization = view_of(header->second);
    }
    const std::shared_ptr<const grpc::AuthContext> secured = context.auth_context();
    std::string certificate;
    if (secured) {
      for (const auto& pem : secured->FindPropertyValues(GRPC_X509_PEM_CERT_PROPERTY_NAME)) {
        certificate = signed_part_of(view_of(pem));
        caller.certificate = certificate;
      }
    }
    work(caller);
    return grpc::Status::OK;
  } catch (const std::exception&) {
    return metrics_.failure();
  }
}

// A call that finds none of these waits in gRPC until one is added.
void PirService::await_calls(EventLoop& loop) {
  for (size_t i = 0; i < 32; ++i) loop.add(make_fetch_stream(*this));
  for (size_t i = 0; i < 8; ++i) {
    loop.add(make_catalog_stream(*this));
    loop.add(make_evaluate_call(*this));
    loop.add(std::make_unique<UnaryCall<PirService, v1::DescribeRequest, v1::DescribeResponse>>(
        *this, &PirService::RequestDescribe, &PirService::describe));
    loop.add(std::make_unique<UnaryCall<PirService, v1::ProbeRequest, v1::ProbeResponse>>(
        *this, &PirService::RequestProbe, &PirService::probe));
  }
}

grpc::Status PirService::answer(const grpc::ServerContext& context, const char* method,
                                const std::function<void()>& work) {
  grpc::Status status = attempt(context, [&](const Caller& caller) {
    admission_.admit_call(caller);
    work();
  });
  metrics_.count_call(method, status);
  return status;
}

grpc::Status PirService::describe(const grpc::ServerContext& context,
                                  const v1::DescribeRequest& request,
                                  v1::DescribeResponse& response) {
  if (stopping) return {grpc::StatusCode::UNAVAILABLE, "the server is stopping"};
  return answer(context, "Describe", [&] { response = registry_.describe(request); });
}

grpc::Status PirService::probe(const grpc::ServerContext& context, const v1::ProbeRequest& request,
                               v1::ProbeResponse& response) {
  return answer(context, "Probe", [&] {
    if (std::max<size_t>(request.padding().size(), request.reply_bytes()) > kMiB) {
      fail(ErrorKind::kInput, "a probe is at most 1 MiB");
    }
    response.set_padding(probe_padding(request.reply_bytes()));
  });
}

}  // namespace blindfetch
