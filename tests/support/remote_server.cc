#include "tests/support/remote_server.h"

#include "blindfetch/v1/pir.grpc.pb.h"
#include "client/grpc/endpoint.h"

namespace blindfetch::testing {
namespace {

std::unique_ptr<grpc::ClientContext> context_for(const Endpoint& endpoint) {
  return endpoint.make_context(Endpoint::Clock::now() + std::chrono::minutes(5));
}

class RemoteStream final : public Transport {
 public:
  RemoteStream(Endpoint& endpoint, const v1::Open& open)
      : endpoint_(endpoint),
        context_(context_for(endpoint)),
        stream_(v1::Pir::NewStub(endpoint.channel())->Fetch(context_.get())) {
    v1::FetchRequest request;
    *request.mutable_open() = open;
    put(request);
  }
  ~RemoteStream() override { context_->TryCancel(); }

  void write(v1::Frame frame) override {
    v1::FetchRequest request;
    *request.mutable_frame() = std::move(frame);
    put(request);
  }

  void end_writes() override { stream_->WritesDone(); }

  std::optional<v1::Frame> read() override {
    if (v1::FetchResponse response; stream_->Read(&response)) return response.frame();
    if (const grpc::Status status = stream_->Finish(); !status.ok())
      throw endpoint_.error_of(status);
    return std::nullopt;
  }

 private:
  void put(const v1::FetchRequest& request) {
    if (stream_->Write(request)) return;
    while (read()) {
    }
    fail(ErrorKind::kUnavailable, "the server closed the stream early");
  }

  const Endpoint& endpoint_;
  std::unique_ptr<grpc::ClientContext> context_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::FetchRequest, v1::FetchResponse>> stream_;
};

class RemoteServer final : public Connection {
 public:
  explicit RemoteServer(const Address& server) : endpoint_(server, {}) {}

  v1::DescribeResponse describe(const v1::DescribeRequest& request) override {
    v1::DescribeResponse response;
    check(stub()->Describe(context_for(endpoint_).get(), request, &response));
    return response;
  }

  Bytes catalog(const v1::CatalogRequest& request) override {
    const auto context = context_for(endpoint_);
    const auto stream = stub()->Catalog(context.get(), request);
    Bytes all;
    for (v1::CatalogResponse piece; stream->Read(&piece);) append(all, bytes_of(piece.data()));
    check(stream->Finish());
    return all;
  }

  std::unique_ptr<Transport> fetch(const v1::Open& open) override {
    return std::make_unique<RemoteStream>(endpoint_, open);
  }

  void close() override { endpoint_.disconnect(); }

 private:
  std::unique_ptr<v1::Pir::Stub> stub() { return v1::Pir::NewStub(endpoint_.channel()); }

  void check(const grpc::Status& status) const {
    if (!status.ok()) throw endpoint_.error_of(status);
  }

  Endpoint endpoint_;
};

}  // namespace

std::unique_ptr<Connection> connect(const Address& server) {
  return std::make_unique<RemoteServer>(server);
}

}  // namespace blindfetch::testing
