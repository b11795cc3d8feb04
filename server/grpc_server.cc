#include "server/grpc_server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include "proto/quiet_grpc.h"
#include "server/listener.h"
#include "server/pir_service.h"

namespace blindfetch {
namespace {

std::shared_ptr<grpc::ServerCredentials> credentials(const ServerTls& tls) {
  if (tls.certificate.empty()) return grpc::InsecureServerCredentials();
  constexpr unsigned kRefreshSeconds = 1;
  grpc::experimental::TlsServerCredentialsOptions options(
      std::make_shared<grpc::experimental::FileWatcherCertificateProvider>(
          tls.key, tls.certificate, tls.client_authorities, kRefreshSeconds));
  options.watch_identity_key_cert_pairs();
  if (!tls.client_authorities.empty()) {
    options.watch_root_certs();
    options.set_cert_request_type(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  }
  return grpc::experimental::TlsServerCredentials(options);
}

void set_limits(grpc::ServerBuilder& builder, const ServiceLimits& limits) {
  const auto idle_ms = static_cast<int>(limits.idle.count());
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_IDLE_MS, idle_ms);
  builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, idle_ms);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, 128);
  // Left to itself, gRPC widens a stream's window without bound while the server is not reading.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 4 * kMiB);
  // It would inflate a message whole, to as much as 4 GiB, before looking at its size.
  builder.AddChannelArgument(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
  // Only reflection takes threads, one for each call.
  builder.SetResourceQuota(grpc::ResourceQuota().Resize(limits.buffer_bytes).SetMaxThreads(16));
}

}  // namespace

struct GrpcServer::Parts {
  Parts(const Address& wanted, const Library& library, const ServiceLimits& limits)
      : listener(wanted, limits.connections),
        gate(limits),
        metrics(library,
                [this] {
                  return Metrics::Service{ready, listener.open_connections(), gate.open_streams()};
                }),
        service(library, limits, gate, metrics) {}

  void set_ready(bool now) {
    ready = now;
    for (const char* name : {"", v1::Pir::service_full_name()}) {
      server->GetHealthCheckService()->SetServingStatus(name, now);
    }
  }

  std::atomic<bool> ready = false;
  Listener listener;
  Gate gate;
  Metrics metrics;
  PirService service;
  std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> acceptor;
  std::unique_ptr<grpc::Server> server;
};

GrpcServer::GrpcServer(const Address& address, const Library& library,
                       const ServiceOptions& options)
    : parts_(std::make_unique<Parts>(address, library, options.limits)) {
  quiet_grpc();
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  set_limits(builder, options.limits);
  parts_->acceptor = builder.experimental().AddExternalConnectionAcceptor(
      grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD,
      credentials(options.tls));
  builder.RegisterService(&parts_->service);
  parts_->server = builder.BuildAndStart();
  if (!parts_->server) fail(ErrorKind::kUnavailable, "gRPC could not start its server");
  parts_->set_ready(false);  // before any connection, since gRPC starts by saying that it serves
  parts_->listener.start(
      [this](int listening, int connection) {
        grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters taken;
        taken.listener_fd = listening;
        taken.fd = connection;
        parts_->acceptor->HandleNewConnection(&taken);
      },
      [this] { parts_->metrics.count_refusal("connections"); });
}

GrpcServer::~GrpcServer() {
  parts_->set_ready(false);
  parts_->listener.stop();
  parts_->server->Shutdown(std::chrono::system_clock::now() + std::chrono::seconds(25));
  parts_->metrics.hide();
}

const Address& GrpcServer::address() const { return parts_->listener.address(); }

Address GrpcServer::expose_metrics(const Address& address) {
  return parts_->metrics.expose(address);
}

void GrpcServer::set_tokens(const std::vector<std::string>& tokens) {
  parts_->gate.set_tokens(tokens);
}

void GrpcServer::start_serving() {
  parts_->service.prepared = true;
  parts_->set_ready(true);
}

}  // namespace blindfetch
