#include "server/grpc_service.h"

#include <grpc/grpc_security_constants.h>

#include "rpc/credentials.h"
#include "server/catalog_stream.h"
#include "server/evaluate_call.h"
#include "server/fetch_stream.h"
#include "server/unary_call.h"

namespace blindfetch {
namespace {

std::string_view view_of(const grpc::string_ref& text) { return {text.data(), text.size()}; }

}  // namespace

grpc::Status GrpcService::attempt(const grpc::ServerContext& context,
                                  const std::function<void(const Caller&)>& work) const {
  return service_.attempt([&] {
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
  });
}

// A call that finds none of these waits in gRPC until one is added.
void GrpcService::await_calls(EventLoop& loop) {
  for (size_t i = 0; i < 32; ++i) loop.add(make_fetch_stream(*this));
  for (size_t i = 0; i < 8; ++i) {
    loop.add(make_catalog_stream(*this));
    loop.add(make_evaluate_call(*this));
    loop.add(std::make_unique<UnaryCall<GrpcService, v1::DescribeRequest, v1::DescribeResponse>>(
        *this, &GrpcService::RequestDescribe, &GrpcService::describe));
    loop.add(std::make_unique<UnaryCall<GrpcService, v1::ProbeRequest, v1::ProbeResponse>>(
        *this, &GrpcService::RequestProbe, &GrpcService::probe));
  }
}

grpc::Status GrpcService::answer(const grpc::ServerContext& context, const char* method,
                                 const std::function<void()>& work) {
  grpc::Status status = attempt(context, [&](const Caller& caller) {
    service_.admission().admit_call(caller);
    work();
  });
  service_.metrics().count_call(method, status);
  return status;
}

grpc::Status GrpcService::describe(const grpc::ServerContext& context,
                                   const v1::DescribeRequest& request,
                                   v1::DescribeResponse& response) {
  if (grpc::Status status = service_.status_for_describe(); !status.ok()) return status;
  return answer(context, "Describe", [&] { response = service_.registry().describe(request); });
}

grpc::Status GrpcService::probe(const grpc::ServerContext& context, const v1::ProbeRequest& request,
                                v1::ProbeResponse& response) {
  return answer(context, "Probe", [&] {
    if (std::max<size_t>(request.padding().size(), request.reply_bytes()) > kMiB) {
      fail(ErrorKind::kInput, "a probe is at most 1 MiB");
    }
    response.set_padding(probe_padding(request.reply_bytes()));
  });
}

}  // namespace blindfetch
