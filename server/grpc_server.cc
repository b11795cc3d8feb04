#include "server/grpc_server.h"

#include <grpc/support/log.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <atomic>

#include "blindfetch/v1/pir.grpc.pb.h"
#include "server/catalog_stream.h"
#include "server/fetch_stream.h"
#include "server/status.h"

namespace blindfetch {
namespace {

// gRPC says why it could not listen only in its log, from the calling thread. Nothing else in that
// log is kept, since it can quote what clients sent.
thread_local std::string last_grpc_error;

std::string listen_failure() {
  constexpr std::string_view kField = "os_error:\"";
  const size_t field = last_grpc_error.find(kField);
  if (field == std::string::npos) return "no such address on this machine";
  const size_t start = field + kField.size();
  return last_grpc_error.substr(start, last_grpc_error.find('"', start) - start);
}

grpc::Status preparing() {
  return {grpc::StatusCode::UNAVAILABLE, "the server is still preparing"};
}

// A stream that only gives a status.
template <class Reactor>
class Refusal final : public Reactor {
 public:
  explicit Refusal(const grpc::Status& status) { this->Finish(status); }
  void OnDone() override { delete this; }
};

}  // namespace

class GrpcServer::Service final : public v1::Pir::CallbackService {
 public:
  Service(const Library& library, std::chrono::milliseconds patience)
      : library_(library), patience_(patience) {}

  grpc::ServerUnaryReactor* Describe(grpc::CallbackServerContext* context,
                                     const v1::DescribeRequest* request,
                                     v1::DescribeResponse* response) override {
    const bool ready = serving;
    if (ready) *response = library_.describe(*request);
    grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
    reactor->Finish(ready ? grpc::Status::OK : preparing());
    return reactor;
  }

  grpc::ServerUnaryReactor* Probe(grpc::CallbackServerContext* context,
                                  const v1::ProbeRequest* request,
                                  v1::ProbeResponse* response) override {
    const bool fits = std::max<size_t>(request->padding().size(), request->reply_bytes()) <= kMiB;
    if (fits) response->set_padding(probe_padding(request->reply_bytes()));
    grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
    reactor->Finish(
        fits ? grpc::Status::OK
             : grpc::Status(grpc::StatusCode::INVALID_ARGUMENT, "a probe is at most 1 MiB"));
    return reactor;
  }

  CatalogReactor* Catalog(grpc::CallbackServerContext* context,
                          const v1::CatalogRequest* request) override {
    return start_or_refuse<CatalogReactor>(
        [&] { return start_catalog_stream(*context, library_.catalog(*request), patience_); });
  }

  FetchReactor* Fetch(grpc::CallbackServerContext* context) override {
    return start_or_refuse<FetchReactor>(
        [&] { return start_fetch_stream(*context, library_, patience_); });
  }

  std::atomic<bool> serving = false;
  std::unique_ptr<grpc::Server> server;

 private:
  template <class Reactor, class Start>
  Reactor* start_or_refuse(Start start) const {
    try {
      return serving ? start() : new Refusal<Reactor>(preparing());
    } catch (const std::exception&) {
      return new Refusal<Reactor>(current_exception_status());
    }
  }

  const Library& library_;
  std::chrono::milliseconds patience_;
};

GrpcServer::GrpcServer(const Address& address, const Library& library,
                       std::chrono::milliseconds patience)
    : address_(address), service_(std::make_unique<Service>(library, patience)) {
  gpr_set_log_function([](gpr_log_func_args* entry) { last_grpc_error = entry->message; });
  google::protobuf::SetLogHandler(nullptr);
  int port = 0;
  grpc::ServerBuilder builder;
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);  // or two servers would share a port
  builder.AddListeningPort(address.to_string(), grpc::InsecureServerCredentials(), &port);
  builder.RegisterService(service_.get());
  service_->server = builder.BuildAndStart();
  if (!service_->server || port == 0) {
    fail(ErrorKind::kUnavailable, "cannot listen on ", address.to_string(), ": ", listen_failure(),
         "; choose another with --listen (port 0 picks a free one)");
  }
  address_.port = static_cast<uint16_t>(port);
}

GrpcServer::~GrpcServer() {
  service_->server->Shutdown(std::chrono::system_clock::now() + std::chrono::seconds(25));
  service_->server.reset();
}

void GrpcServer::start_serving() { service_->serving = true; }

}  // namespace blindfetch
