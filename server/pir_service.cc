#include "server/pir_service.h"

#include <grpc/grpc_security_constants.h>

namespace blindfetch {
namespace {

std::string_view view_of(const grpc::string_ref& text) { return {text.data(), text.size()}; }

}  // namespace

grpc::Status PirService::attempt(const grpc::ServerContextBase& context,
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
    if (secured) {
      for (const auto& pem : secured->FindPropertyValues(GRPC_X509_PEM_CERT_PROPERTY_NAME)) {
        caller.certificate = view_of(pem);
      }
    }
    work(caller);
    return grpc::Status::OK;
  } catch (const std::exception&) {
    return metrics_.failure();
  }
}

grpc::ServerUnaryReactor* PirService::answer(grpc::CallbackServerContext& context,
                                             const char* method,
                                             const std::function<void()>& work) {
  const grpc::Status status = attempt(context, [&](const Caller& caller) {
    admission_.admit_call(caller);
    work();
  });
  metrics_.count_call(method, status);
  grpc::ServerUnaryReactor* reactor = context.DefaultReactor();
  reactor->Finish(status);
  return reactor;
}

grpc::ServerUnaryReactor* PirService::Describe(grpc::CallbackServerContext* context,
                                               const v1::DescribeRequest* request,
                                               v1::DescribeResponse* response) {
  if (stopping) {
    grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
    reactor->Finish({grpc::StatusCode::UNAVAILABLE, "the server is stopping"});
    return reactor;
  }
  return answer(*context, "Describe", [&] { *response = registry_.describe(*request); });
}

grpc::ServerUnaryReactor* PirService::Probe(grpc::CallbackServerContext* context,
                                            const v1::ProbeRequest* request,
                                            v1::ProbeResponse* response) {
  return answer(*context, "Probe", [&] {
    if (std::max<size_t>(request->padding().size(), request->reply_bytes()) > kMiB) {
      fail(ErrorKind::kInput, "a probe is at most 1 MiB");
    }
    response->set_padding(probe_padding(request->reply_bytes()));
  });
}

}  // namespace blindfetch
