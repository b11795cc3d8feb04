// A Connection over gRPC.
#include <map>

#include "base/stopwatch.h"
#include "blindfetch/v1/pir.grpc.pb.h"
#include "client/grpc/call.h"

namespace blindfetch {
namespace {

using Clock = Endpoint::Clock;

class GrpcTransport final : public Transport {
 public:
  GrpcTransport(v1::Pir::Stub& stub, Endpoint& endpoint, std::chrono::milliseconds timeout)
      : call_(endpoint, timeout) {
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
      call_.note_received(response_.frame().data().size(), response_.frame().last());
      return std::move(*response_.mutable_frame());
    }
    call_.stream->Finish(&status_, this);
    call_.await();
    if (status_.ok()) return std::nullopt;
    call_.endpoint.raise(status_);
  }

 private:
  void send(const v1::FetchRequest& request) {
    call_.stream->Write(request, this);
    if (!call_.await()) refused();
    call_.renew();
  }

  // The stream has ended, and its status comes after whatever the server had sent.
  [[noreturn]] void refused() {
    while (read()) {
    }
    fail(ErrorKind::kUnavailable, call_.endpoint.name(), " closed the stream early; try again");
  }

  v1::FetchResponse response_;
  grpc::Status status_;

  Call<grpc::ClientAsyncReaderWriter<v1::FetchRequest, v1::FetchResponse>> call_;
};

class GrpcConnection final : public Connection {
 public:
  GrpcConnection(const Address& server, const ConnectionOptions& options)
      : endpoint_(server, options), options_(options) {}

  std::string name() const override { return endpoint_.name(); }
  void interrupt() override { endpoint_.set_interrupted(true); }

  void close() override {
    stub_ = nullptr;
    endpoint_.set_interrupted(false);
  }

  v1::DescribeResponse describe(const v1::DescribeRequest& request) override {
    const Clock::time_point deadline = Clock::now() + options_.describe_timeout;
    // gRPC 1.51 now and then takes a connection in progress for a failed one, and then backs off.
    for (int tries_left = 2;; --tries_left) {
      grpc::ClientContext context;
      const std::shared_ptr<void> watched = endpoint_.start(context, deadline);
      v1::DescribeResponse response;
      const grpc::Status status = stub().Describe(&context, request, &response);
      if (status.ok()) return response;
      stub_.reset();
      if (tries_left == 0 || !could_not_connect(status)) endpoint_.raise(status);
    }
  }

  std::optional<double> probe(size_t bytes_up, size_t bytes_down) override {
    v1::ProbeRequest request;
    request.set_padding(probe_padding(bytes_up));
    request.set_reply_bytes(static_cast<uint32_t>(bytes_down));
    grpc::ClientContext context;
    const std::shared_ptr<void> watched =
        endpoint_.start(context, Clock::now() + options_.describe_timeout);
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
    Call<grpc::ClientAsyncReader<v1::CatalogResponse>> call(endpoint_, options_.stream_timeout);
    call.stream = stub().AsyncCatalog(&call.context, request, &call.queue, this);
    for (bool open = call.await(); open;) {
      call.stream->Read(&response, this);
      open = call.await();
      if (!open) break;
      call.note_received(response.data().size(), false);
      take(bytes_of(response.data()));
    }
    call.stream->Finish(&status, this);
    call.await();
    if (!status.ok()) endpoint_.raise(status);
  }

  std::unique_ptr<Transport> fetch(const v1::Open& open) override {
    auto transport = std::make_unique<GrpcTransport>(stub(), endpoint_, options_.stream_timeout);
    transport->start(open);
    return transport;
  }

 private:
  v1::Pir::Stub& stub() {
    if (!stub_) stub_ = v1::Pir::NewStub(endpoint_.new_channel());
    return *stub_;
  }

  Endpoint endpoint_;
  ConnectionOptions options_;
  std::unique_ptr<v1::Pir::Stub> stub_;
};

}  // namespace

std::unique_ptr<Connection> connect(const Address& server, const ConnectionOptions& options) {
  return std::make_unique<GrpcConnection>(server, options);
}

Connections connect_all(std::span<const std::string> servers, const ConnectionOptions& options) {
  if (!options.tokens.empty() && options.tokens.size() != servers.size()) {
    fail(ErrorKind::kInput, "there ",
         options.tokens.size() == 1 ? "is one token"
                                    : concat("are ", options.tokens.size(), " tokens"),
         " for ", servers.size(), " servers; give one --token-file for each, in the same order");
  }
  if (std::set(options.tokens.begin(), options.tokens.end()).size() < options.tokens.size()) {
    fail(ErrorKind::kInput,
         "two servers have the same token, so each could use it at the other; give one "
         "--token-file for each, with a token of its own");
  }
  Connections all;
  for (const std::string& server : servers) {
    ConnectionOptions own = options;
    if (options.tokens.size() > 1) own.tokens = {options.tokens[all.size()]};
    all.push_back(connect(Address::parse(server), own));
  }
  std::map<std::string, size_t> owners;
  for (size_t i = 0; servers.size() > 1 && i < servers.size(); ++i) {
    const Address address = Address::parse(servers[i]);
    // Behind a proxy, asking for a name here would show the network where this client is going.
    for (const std::string& spelling :
         proxy_for(address) ? std::set{address.to_string()} : address.spellings()) {
      if (const auto [owner, fresh] = owners.emplace(spelling, i); !fresh) {
        fail(ErrorKind::kInput, "--server names one address twice, as ", servers[owner->second],
             " and ", servers[i], "; two shares could show that server the key");
      }
    }
  }
  return all;
}

}  // namespace blindfetch
