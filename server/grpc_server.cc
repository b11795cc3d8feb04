#include "server/grpc_server.h"

#include <grpc/support/log.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <atomic>

#include "blindfetch/v1/pir.grpc.pb.h"
#include "server/fetch_stream.h"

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

}  // namespace

class GrpcServer::Service final : public v1::Pir::CallbackService {
 public:
  Service(const Library& library, std::chrono::milliseconds patience)
      : library_(library), patience_(patience) {}

  grpc::ServerUnaryReactor* Describe(grpc::CallbackServerContext* context,
                                     const v1::DescribeRequest* /*request*/,
                                     v1::DescribeResponse* response) override {
    const bool ready = serving;
    if (ready) *response = library_.describe();
    grpc::ServerUnaryReactor* reactor = context->DefaultReactor();
    reactor->Finish(ready ? grpc::Status::OK : preparing());
    return reactor;
  }

  FetchReactor* Fetch(grpc::CallbackServerContext* context) override {
    return serving ? start_fetch_stream(*context, library_, patience_)
                   : refuse_fetch_stream(preparing());
  }

  std::atomic<bool> serving = false;
  std::unique_ptr<grpc::Server> server;

 private:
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
  service_->server->Shutdown(std::chrono::system_clock::now() + std::chrono::seconds(5));
  service_->server.reset();
}

void GrpcServer::start_serving() { service_->serving = true; }

}  // namespace blindfetch
