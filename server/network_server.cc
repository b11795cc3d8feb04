#include "server/network_server.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <deque>
#include <thread>

#include "rpc/quiet_grpc.h"
#include "server/grpc_service.h"
#include "server/health_service.h"
#include "server/http/server.h"
#include "server/listener.h"
#include "server/log.h"
#include "server/tls_files.h"

namespace blindfetch {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds kGrace(25);
constexpr std::chrono::milliseconds kPause(20);

void set_limits(grpc::ServerBuilder& builder, const ServiceLimits& limits) {
  const auto idle_ms = static_cast<int>(limits.idle.count());
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_IDLE_MS, idle_ms);
  builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, idle_ms);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, 128);
  // Left to itself, gRPC widens a stream's window without bound while the server is not reading.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, kStreamWindowBytes);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_FRAME_SIZE, kMiB);
  // It would inflate a message whole, to as much as 4 GiB, before looking at its size.
  builder.AddChannelArgument(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);  // nothing reads its counts
  // Only reflection takes threads, one for each call.
  builder.SetResourceQuota(grpc::ResourceQuota().Resize(limits.buffer_bytes).SetMaxThreads(16));
}

}  // namespace

struct NetworkServer::Parts {
  Parts(const Address& wanted, const DatabaseRegistry& registry, const ServiceLimits& limits)
      : registry(registry),
        listener(wanted, limits.connections),
        admission(limits),
        health(limits.connections),
        metrics(registry,
                [this] {
                  return Metrics::Service{health.is_serving, listener.open_connections(),
                                          admission.open_streams()};
                }),
        service(registry, limits, admission, metrics),
        grpc_service(service) {}

  void serve_http(const Address& address, const http::Options& options) {
    router = std::make_unique<http::Router>(service, options,
                                            [this] { return health.is_serving.load(); });
    http::Server::TlsSource tls_source;
    if (tls) tls_source = [files = &*tls] { return files->context(); };
    http_server = std::make_unique<http::Server>(*router, tls_source, event_loop_count());
    http_address = listener.add_port(address, "--http", [this](int /*listening*/, int connection) {
      http_server->take(connection);
    });
  }

  const DatabaseRegistry& registry;
  std::optional<TlsFiles> tls;
  std::optional<Clock::time_point> stop_by;

  Listener listener;
  AdmissionController admission;
  HealthService health;
  Metrics metrics;
  PirService service;
  GrpcService grpc_service;
  std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> acceptor;
  std::deque<EventLoop> loops;
  std::unique_ptr<grpc::Server> server;

  std::optional<Address> http_address;
  std::unique_ptr<http::Router> router;
  std::unique_ptr<http::Server> http_server;
};

NetworkServer::NetworkServer(const Address& address, const DatabaseRegistry& registry,
                             const ServiceOptions& options)
    : parts_(std::make_unique<Parts>(address, registry, options.limits)) {
  if (!options.tls.certificate.empty()) parts_->tls.emplace(options.tls);
  if (options.http.address) parts_->serve_http(*options.http.address, options.http);
  quiet_grpc();

  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  set_limits(builder, options.limits);
  parts_->acceptor = builder.experimental().AddExternalConnectionAcceptor(
      grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD,
      parts_->tls ? parts_->tls->credentials() : grpc::InsecureServerCredentials());
  builder.RegisterService(&parts_->grpc_service);
  builder.RegisterService(&parts_->health);
  std::vector<std::unique_ptr<grpc::ServerCompletionQueue>> queues(event_loop_count());
  for (auto& queue : queues) queue = builder.AddCompletionQueue();
  parts_->server = builder.BuildAndStart();
  if (!parts_->server) fail(ErrorKind::kUnavailable, "gRPC could not start its server");
  for (auto& queue : queues) {
    parts_->loops.emplace_back(std::move(queue), [this](EventLoop& loop) {
      parts_->grpc_service.await_calls(loop);
      parts_->health.await_calls(loop);
    });
  }
  parts_->listener.start(
      [this](int listening, int connection) {
        grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters taken;
        taken.listener_fd = listening;
        taken.fd = connection;
        parts_->acceptor->HandleNewConnection(&taken);
      },
      [this] { parts_->metrics.count_refusal("connections"); });
}

NetworkServer::~NetworkServer() {
  parts_->health.is_serving = false;
  parts_->health.is_stopping = true;
  parts_->listener.stop();
  const Clock::time_point stop_by = parts_->stop_by.value_or(Clock::now() + kGrace);
  parts_->server->Shutdown(std::chrono::system_clock::now() + (stop_by - Clock::now()));
  parts_->loops.clear();
  // Any streams that are still open are of HTTP.
  while (parts_->admission.open_streams() > 0 && Clock::now() < stop_by)
    std::this_thread::sleep_for(kPause);
  parts_->http_server = nullptr;
  parts_->metrics.hide();
}

const Address& NetworkServer::address() const { return parts_->listener.address(); }

const std::optional<Address>& NetworkServer::http_address() const { return parts_->http_address; }

Address NetworkServer::expose_metrics(const Address& address) {
  return parts_->metrics.expose(address);
}

void NetworkServer::set_tokens(const std::vector<std::string>& tokens) {
  parts_->admission.set_tokens(tokens);
}

void NetworkServer::refresh() {
  if (parts_->tls) parts_->admission.set_closed(!parts_->tls->refresh());
  const std::vector<DatabaseRegistry::Status> all = parts_->registry.statuses();
  const auto damaged = std::ranges::find_if(
      all, [&](const auto& one) { return parts_->registry.is_damaged(one.name); });
  if ((damaged == all.end()) == parts_->health.is_serving) return;
  parts_->health.is_serving = damaged == all.end();
  if (parts_->health.is_serving) {
    log::write(log::Level::kInfo, "healthy", "every database can be read again");
  } else {
    log::write(log::Level::kError, "unhealthy",
               damaged->name + ": its file cannot be read, so health says NOT_SERVING",
               {{"database", damaged->name}});
  }
}

void NetworkServer::drain() {
  // Longer than a client takes between two streams, even one that is being slowed down.
  constexpr std::chrono::seconds kQuiet(5);
  const Clock::time_point stop_by = parts_->stop_by.emplace(Clock::now() + kGrace);
  parts_->service.stopping = true;
  parts_->health.is_serving = false;
  parts_->listener.stop();
  Clock::time_point last_stream = parts_->service.last_call;
  while (Clock::now() < stop_by && parts_->listener.open_connections() > 0) {
    if (parts_->admission.open_streams() > 0) last_stream = Clock::now();
    if (Clock::now() > std::max(last_stream, parts_->service.last_call.load()) + kQuiet) return;
    std::this_thread::sleep_for(kPause);
  }
}

void NetworkServer::start_serving() {
  parts_->service.prepared = true;
  parts_->health.is_serving = true;
}

}  // namespace blindfetch
