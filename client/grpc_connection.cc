#include <grpcpp/create_channel.h>

#include <map>
#include <mutex>

#include "base/error.h"
#include "base/stopwatch.h"
#include "blindfetch/v1/pir.grpc.pb.h"
#include "client/connection.h"

namespace blindfetch {
namespace {

using Clock = std::chrono::system_clock;

bool could_not_connect(const grpc::Status& status) {
  return status.error_message().starts_with("failed to connect");
}

[[noreturn]] void raise(const grpc::Status& status, const std::string& server) {
  const std::string reason = status.error_message().substr(0, 300);
  const auto refused = [&](ErrorKind kind) { fail(kind, server, " says: ", reason); };
  switch (status.error_code()) {
    case grpc::StatusCode::INVALID_ARGUMENT:
      refused(ErrorKind::kInput);
      break;
    case grpc::StatusCode::NOT_FOUND:
      refused(ErrorKind::kNotFound);
      break;
    case grpc::StatusCode::FAILED_PRECONDITION:
      refused(ErrorKind::kStale);
      break;
    case grpc::StatusCode::DATA_LOSS:
      refused(ErrorKind::kVerification);
      break;
    default:
      break;
  }
  if (could_not_connect(status)) {
    fail(ErrorKind::kUnavailable, "cannot connect to ", server, " (",
         reason.substr(reason.rfind(": ") + 2),
         "); start `blindfetch-server serve`, or check --server");
  }
  fail(ErrorKind::kUnavailable, "no answer from ", server, ": ",
       reason.empty() ? concat("gRPC status ", status.error_code()) : reason, "; try again");
}

// Lets another thread cancel a connection's calls.
class Interrupter {
 public:
  // The context is watched until the result is dropped.
  std::shared_ptr<void> watch(grpc::ClientContext& context) {
    const std::scoped_lock lock(mutex_);
    if (interrupted_) context.TryCancel();
    contexts_.insert(&context);
    return {&context, [this](grpc::ClientContext* done) {
              const std::scoped_lock relock(mutex_);
              contexts_.erase(done);
            }};
  }

  void set(bool interrupted) {
    const std::scoped_lock lock(mutex_);
    interrupted_ = interrupted;
    for (grpc::ClientContext* context : contexts_) context->TryCancel();
  }

 private:
  std::mutex mutex_;
  bool interrupted_ = false;
  std::set<grpc::ClientContext*> contexts_;
};

// Blocking steps of one of gRPC's asynchronous calls, which alone can time out a step at a time.
// Whatever a step uses must outlive this.
template <class Stream>
class Call {
 public:
  Call(std::string server, std::chrono::milliseconds timeout, Interrupter& interrupter)
      : server(std::move(server)), timeout_(timeout), watched_(interrupter.watch(context)) {}
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  ~Call() {
    context.TryCancel();
    queue.Shutdown();
    void* tag = nullptr;
    for (bool ok = false; queue.Next(&tag, &ok);) {
    }
  }

  // Whether the step that was just started succeeded.
  bool await() {
    void* tag = nullptr;
    bool ok = false;
    if (queue.AsyncNext(&tag, &ok, Clock::now() + timeout_) != grpc::CompletionQueue::GOT_EVENT) {
      fail(ErrorKind::kUnavailable, server, " has been silent for ",
           std::chrono::duration<double>(timeout_).count(), " s; try again");
    }
    return ok;
  }

  void wait_longer(std::chrono::seconds more) { timeout_ += more; }

  std::string server;
  grpc::CompletionQueue queue;
  grpc::ClientContext context;
  std::unique_ptr<Stream> stream;

 private:
  std::chrono::milliseconds timeout_;
  std::shared_ptr<void> watched_;
};

class GrpcTransport final : public Transport {
 public:
  GrpcTransport(v1::Pir::Stub& stub, std::string server, std::chrono::milliseconds timeout,
                Interrupter& interrupter)
      : call_(std::move(server), timeout, interrupter) {
    call_.stream = stub.AsyncFetch(&call_.context, &call_.queue, this);
  }

  void start(const v1::Open& open) {
    if (!call_.await()) refused();
    v1::FetchRequest request;
    *request.mutable_open() = open;
    send(request);
  }

  void write(v1::Frame frame) override {
    v1::FetchRequest request;
    *request.mutable_frame() = std::move(frame);
    send(request);
  }

  void end_writes() override {
    call_.stream->WritesDone(this);
    call_.await();  // if the server has closed already, the next read gives its status
  }

  void allow_silence(std::chrono::seconds more) override { call_.wait_longer(more); }

  std::optional<v1::Frame> read() override {
    call_.stream->Read(&response_, this);
    if (call_.await()) {
      heard_ = true;
      return std::move(*response_.mutable_frame());
    }
    call_.stream->Finish(&status_, this);
    call_.await();
    if (status_.ok()) return std::nullopt;
    // Asking afresh is allowed only before any reply byte.
    const bool late = heard_ && status_.error_code() == grpc::StatusCode::FAILED_PRECONDITION;
    raise(late ? grpc::Status(grpc::StatusCode::ABORTED, status_.error_message()) : status_,
          call_.server);
  }

 private:
  void send(const v1::FetchRequest& request) {
    call_.stream->Write(request, this);
    if (!call_.await()) refused();
  }

  // The stream has ended, and its status comes after whatever the server had sent.
  [[noreturn]] void refused() {
    while (read()) {
    }
    fail(ErrorKind::kUnavailable, call_.server, " closed the stream early; try again");
  }

  v1::FetchResponse response_;
  grpc::Status status_;
  bool heard_ = false;
  Call<grpc::ClientAsyncReaderWriter<v1::FetchRequest, v1::FetchResponse>> call_;
};

class GrpcConnection final : public Connection {
 public:
  GrpcConnection(const Address& server, const ConnectionOptions& options)
      : server_(server.to_string()), options_(options) {
    // gRPC would send even loopback traffic to the environment's proxy.
    if (server.is_loopback()) arguments_.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    arguments_.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
    // Left to itself, gRPC widens its window without bound while the server outpaces decryption.
    // This much still fills 1 Gbit/s over a round trip of 130 ms.
    arguments_.SetInt(GRPC_ARG_HTTP2_BDP_PROBE, 0);
    arguments_.SetInt(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 16 * kMiB);
    // The socket is this connection's alone, so that `close` closes it.
    arguments_.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
    // A write that is stuck in a socket cannot be cancelled. These two have the system give up on
    // a peer that takes no bytes; the pings that they also ask for are too far off to be sent.
    arguments_.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 7 * 24 * 3600 * 1000);
    arguments_.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 30 * 1000);
  }

  std::string name() const override { return server_; }
  void interrupt() override { interrupter_.set(true); }

  void close() override {
    stub_.reset();
    interrupter_.set(false);
  }

  v1::DescribeResponse describe_for(const v1::DescribeRequest& request) override {
    const Clock::time_point deadline = Clock::now() + options_.describe_timeout;
    // gRPC 1.51 now and then takes a connection in progress for a failed one, and then backs off.
    for (int tries_left = 2;; --tries_left) {
      grpc::ClientContext context;
      context.set_deadline(deadline);
      const std::shared_ptr<void> watched = interrupter_.watch(context);
      v1::DescribeResponse response;
      const grpc::Status status = stub().Describe(&context, request, &response);
      if (status.ok()) return response;
      stub_.reset();
      if (tries_left == 0 || !could_not_connect(status)) raise(status, server_);
    }
  }

  std::optional<double> probe(size_t bytes_up, size_t bytes_down) override {
    v1::ProbeRequest request;
    request.set_padding(probe_padding(bytes_up));
    request.set_reply_bytes(static_cast<uint32_t>(bytes_down));
    grpc::ClientContext context;
    context.set_deadline(Clock::now() + options_.describe_timeout);
    const std::shared_ptr<void> watched = interrupter_.watch(context);
    v1::ProbeResponse response;
    const Stopwatch watch;
    const grpc::Status status = stub().Probe(&context, request, &response);
    const bool timed = status.ok() || status.error_code() == grpc::StatusCode::DEADLINE_EXCEEDED;
    return timed ? std::optional(watch.seconds()) : std::nullopt;
  }

  void catalog(const v1::CatalogRequest& request,
               const std::function<void(ByteView)>& take) override {
    v1::CatalogResponse response;
    grpc::Status status;
    Call<grpc::ClientAsyncReader<v1::CatalogResponse>> call(server_, options_.stream_timeout,
                                                            interrupter_);
    call.stream = stub().AsyncCatalog(&call.context, request, &call.queue, this);
    for (bool open = call.await(); open;) {
      call.stream->Read(&response, this);
      open = call.await();
      if (open) take(bytes_of(response.data()));
    }
    call.stream->Finish(&status, this);
    call.await();
    if (!status.ok()) raise(status, server_);
  }

  std::unique_ptr<Transport> fetch(const v1::Open& open) override {
    auto transport =
        std::make_unique<GrpcTransport>(stub(), server_, options_.stream_timeout, interrupter_);
    transport->start(open);
    return transport;
  }

 private:
  v1::Pir::Stub& stub() {
    // The explicit scheme keeps a host named, say, "unix" from being read as one.
    if (!stub_) {
      stub_ = v1::Pir::NewStub(grpc::CreateCustomChannel(
          "dns:///" + server_, grpc::InsecureChannelCredentials(), arguments_));
    }
    return *stub_;
  }

  std::string server_;
  ConnectionOptions options_;
  grpc::ChannelArguments arguments_;
  Interrupter interrupter_;
  std::unique_ptr<v1::Pir::Stub> stub_;
};

}  // namespace

std::unique_ptr<Connection> connect(const Address& server, const ConnectionOptions& options) {
  if (!server.is_loopback() && !options.allow_plaintext) {
    fail(ErrorKind::kInput, "the connection to ", server.to_string(),
         " would be unencrypted, so the network could forge replies; pass --allow-plaintext to "
         "accept that");
  }
  return std::make_unique<GrpcConnection>(server, options);
}

Connections connect_all(std::span<const std::string> servers, const ConnectionOptions& options) {
  Connections all;
  for (const std::string& server : servers) {
    const Address address = Address::parse(server);
    if (servers.size() > 1 && !address.is_loopback() && !options.allow_plaintext) {
      fail(ErrorKind::kInput, "the shares for ", address.to_string(),
           " would be unencrypted, and whoever reads enough parties' shares learns the key; pass "
           "--allow-plaintext to accept that");
    }
    all.push_back(connect(address, options));
  }
  std::map<std::string, size_t> owners;
  for (size_t i = 0; servers.size() > 1 && i < servers.size(); ++i) {
    for (const std::string& spelling : Address::parse(servers[i]).spellings()) {
      if (const auto [owner, fresh] = owners.emplace(spelling, i); !fresh) {
        fail(ErrorKind::kInput, "--server names one address twice, as ", servers[owner->second],
             " and ", servers[i], "; two shares could show that server the key");
      }
    }
  }
  return all;
}

}  // namespace blindfetch
