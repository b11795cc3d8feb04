// The service's limits, over real connections on loopback.
#include <arpa/inet.h>
#include <grpcpp/create_channel.h>
#include <gtest/gtest.h>

#include "blindfetch/v1/pir.grpc.pb.h"
#include "schemes/api/scheme_client.h"
#include "server/network_server.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/local_server.h"
#include "tests/support/remote_server.h"

namespace blindfetch::testing {
namespace {

using namespace std::chrono_literals;

class Limits : public ::testing::Test {
 protected:
  void start(const ServiceLimits& limits, const std::string& scheme = "lwe") {
    local_.publish(build("t.csv", numbered_csv(3000)), {scheme});
    server_ = std::make_unique<NetworkServer>(Address{"127.0.0.1", 0}, local_.registry,
                                              ServiceOptions{limits});
    server_->start_serving();
    client_ = connect(server_->address());
    const v1::Database described = local_.describe({}).databases(0);
    open_ = open_message(described, described.offers(0));
  }

  // Once the server has it.
  std::unique_ptr<Transport> open_stream() {
    auto stream = client_->fetch(open_);
    stream->read();
    return stream;
  }

  File open_socket() const {
    File connection(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket");
    const sockaddr_in address{AF_INET, htons(server_->address().port), {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(::connect(connection.descriptor(), reinterpret_cast<const sockaddr*>(&address),
                        sizeof address),
              0);
    return connection;
  }

  bool finds_a_key() const {
    try {
      return get(*driver_for(server_->address()), {"key1"}).answers[0].found;
    } catch (const Error&) {
      return false;
    }
  }

  static v1::Frame piece(v1::Kind kind, size_t size, uint64_t offset = 0) {
    v1::Frame frame;
    frame.set_kind(kind);
    frame.set_offset(offset);
    frame.set_data(std::string(size, 0));
    return frame;
  }

  LocalServer local_;
  std::unique_ptr<NetworkServer> server_;
  std::unique_ptr<Connection> client_;
  v1::Open open_;
};

TEST_F(Limits, StreamsPastTheLimitAreRefusedUntilOneEnds) {
  start({.streams = 2});
  const auto first = open_stream();
  auto second = open_stream();
  EXPECT_THAT([&] { open_stream(); }, fails(ErrorKind::kUnavailable, "limit of 2 open streams"));
  EXPECT_NO_THROW(client_->describe({}));
  second = nullptr;
  await([&] { return finds_a_key(); });
}

TEST_F(Limits, OneAddressIsOneClientOnAnyConnection) {
  start({.client_streams = 1});
  const auto first = open_stream();
  EXPECT_THAT([&] { get(*driver_for(server_->address()), {"key1"}, {.patience = {}}); },
              fails(ErrorKind::kUnavailable, "this client is at"));
}

TEST_F(Limits, AClientPastItsRateIsRefused) {
  start({.rate = 0.01});
  for (size_t i = 0; i < 16; ++i) client_->describe({});
  EXPECT_THAT([&] { open_stream(); }, fails(ErrorKind::kUnavailable, "0.01 calls a second"));
}

TEST_F(Limits, AStreamHasAtMostSoManyQueries) {
  start({.queries = 3});
  EXPECT_EQ(get(*driver_for(server_->address()), {"a", "b", "c"}).answers.size(), 3);
  EXPECT_THAT([&] { get(*driver_for(server_->address()), {"a", "b", "c", "d"}, {.patience = {}}); },
              fails(ErrorKind::kUnavailable, "at most 3 queries"));
}

TEST_F(Limits, ConnectionsPastTheLimitAreClosedUntilOthersEnd) {
  start({.connections = 3});
  std::vector<File> held;
  while (held.size() < 3) held.push_back(open_socket());
  Bytes byte(1);
  EXPECT_EQ(open_socket().read(byte), 0);
  EXPECT_THAT([&] { client_->describe({}); }, fails(ErrorKind::kUnavailable, "may be full"));
  held.clear();
  await([&] { return finds_a_key(); });
}

TEST_F(Limits, AConnectionThatSaysNothingIsClosed) {
  start({.idle = 200ms});
  File silent = open_socket();
  Bytes all(kMiB);
  EXPECT_LT(silent.read(all), all.size());
}

TEST_F(Limits, ATrickleKeepsNoStreamOpen) {
  start({.idle = 500ms});
  const auto stream = open_stream();
  const auto trickle = [&] {
    for (size_t sent = 0; sent < 3000; ++sent) {
      stream->write(piece(v1::KIND_QUERY, 1, sent));
      std::this_thread::sleep_for(10ms);
    }
  };
  EXPECT_THAT(trickle, fails(ErrorKind::kUnavailable, "idle"));
}

TEST_F(Limits, KeysAndUnfinishedMessagesCountAgainstTheQueue) {
  local_.publish(build_array(random_bytes(size_t{4} * kMiB), 256), {"seal"});
  const v1::Database described = local_.describe({}).databases(0);
  size_t keys = 0;
  local_.on_request = [&](v1::Frame& frame) {
    keys += frame.kind() == v1::KIND_KEYS ? frame.data().size() : 0;
  };
  get(local_, {"0"});
  await([&] { return local_.batcher.queued_bytes() == 0; });
  ASSERT_GT(keys, 1000);
  auto server_stream = local_.registry.open(open_message(described, described.offers(0)));
  server_stream->receive(piece(v1::KIND_KEYS, 1000));
  EXPECT_EQ(local_.batcher.queued_bytes(), 1000);
  v1::Frame rest = piece(v1::KIND_KEYS, keys - 1000, 1000);
  rest.set_last(true);
  server_stream->receive(rest);
  EXPECT_EQ(local_.batcher.queued_bytes(), keys);
  server_stream = nullptr;
  EXPECT_EQ(local_.batcher.queued_bytes(), 0);
}

TEST_F(Limits, ACompressedMessageIsNotInflated) {
  start({});
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  const auto stub = v1::Pir::NewStub(grpc::CreateCustomChannel(
      server_->address().to_string(), grpc::InsecureChannelCredentials(), arguments));
  grpc::ClientContext context;
  context.set_compression_algorithm(GRPC_COMPRESS_GZIP);
  v1::ProbeRequest request;
  request.set_padding(std::string(kMiB, 0));
  v1::ProbeResponse response;
  EXPECT_EQ(stub->Probe(&context, request, &response).error_code(),
            grpc::StatusCode::UNIMPLEMENTED);
  EXPECT_TRUE(finds_a_key());
}

}  // namespace
}  // namespace blindfetch::testing
