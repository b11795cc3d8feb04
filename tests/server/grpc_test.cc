// The service over real gRPC on loopback, with clients that misbehave.
#include <grpcpp/create_channel.h>
#include <gtest/gtest.h>

#include <fstream>
#include <future>
#include <iomanip>

#include "base/text.h"
#include "blindfetch/v1/pir.grpc.pb.h"
#include "schemes/api/elements.h"
#include "schemes/api/scheme_client.h"
#include "schemes/rlwe/xpir/params.h"
#include "server/network_server.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/local_server.h"
#include "tests/support/remote_server.h"

namespace blindfetch::testing {
namespace {

using namespace std::chrono_literals;
using grpc::StatusCode;

v1::FetchRequest frame_of(size_t size, uint64_t offset = 0, bool last = true) {
  v1::FetchRequest request;
  request.mutable_frame()->set_kind(v1::KIND_QUERY);
  request.mutable_frame()->set_offset(offset);
  request.mutable_frame()->set_last(last);
  request.mutable_frame()->set_data(std::string(size, '\0'));
  return request;
}

class Grpc : public ::testing::Test {
 protected:
  void start(const SharedDatabase& database, const std::string& scheme,
             std::chrono::milliseconds patience = 30s) {
    local_.publish(database, {scheme});
    server_ = std::make_unique<NetworkServer>(Address{"127.0.0.1", 0}, local_.registry,
                                              ServiceOptions{{.idle = patience}});
    server_->start_serving();
    client_ = connect(server_->address());
    grpc::ChannelArguments arguments;
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    stub_ = v1::Pir::NewStub(grpc::CreateCustomChannel(
        server_->address().to_string(), grpc::InsecureChannelCredentials(), arguments));
    const v1::Database described = client_->describe({}).databases(0);
    *open_.mutable_open() = open_message(described, described.offers(0));
  }

  StatusCode status_after(const std::vector<v1::FetchRequest>& requests, bool end = true) {
    grpc::ClientContext context;
    const auto stream = stub_->Fetch(&context);
    for (const auto& request : requests) stream->Write(request);
    if (end) stream->WritesDone();
    for (v1::FetchResponse response; stream->Read(&response);) {
    }
    return stream->Finish().error_code();
  }

  LocalServer local_;
  std::unique_ptr<NetworkServer> server_;
  std::unique_ptr<Connection> client_;
  std::unique_ptr<v1::Pir::Stub> stub_;
  v1::FetchRequest open_;
};

TEST_F(Grpc, BadStreamsGetTheirStatusAndFailNobodyElse) {
  start(build("t.csv", numbered_csv(3000)), "lwe");
  std::atomic<bool> done = false;
  auto honest = std::async(std::launch::async, [&] {
    for (size_t i = 0; i < 3 || !done; ++i) {
      const Record record{concat("key", i % 3000), concat("value", i % 3000)};
      EXPECT_EQ(get(*driver_for(server_->address()), {record[0]}).answers[0].records,
                std::vector<Record>{record});
    }
  });
  for (const auto& requests :
       std::vector<std::vector<v1::FetchRequest>>{{},
                                                  {frame_of(9)},
                                                  {open_, open_},
                                                  {open_, {}},
                                                  {open_, frame_of(9)},
                                                  {open_, frame_of(9, 0, false)},
                                                  {open_, frame_of(9, 5)},
                                                  {open_, frame_of(0, 0, false)},
                                                  {open_, frame_of(kFrameBytes, 0, false)},
                                                  {open_, frame_of(2 * kMiB)}}) {
    EXPECT_EQ(status_after(requests), StatusCode::INVALID_ARGUMENT);
  }
  EXPECT_NE(status_after({open_, frame_of(5 * kMiB)}), StatusCode::OK);
  EXPECT_EQ(status_after({open_}), StatusCode::OK);
  v1::FetchRequest other = open_;
  other.mutable_open()->set_version("old");
  EXPECT_EQ(status_after({other}), StatusCode::FAILED_PRECONDITION);
  other.mutable_open()->set_database("none");
  EXPECT_EQ(status_after({other}), StatusCode::NOT_FOUND);
  done = true;
  honest.get();
}

TEST_F(Grpc, RepliesPassTheStockMessageLimit) {
  const std::string records = random_bytes(12 * kMiB);
  const auto database = build_array(records, 6 * kMiB);
  for (const ServerScheme& scheme : server_schemes()) {
    if (scheme.name == "paillier" || scheme.name == "dj") continue;  // too slow at this size
    start(database, std::string(scheme.name));
    NetworkServer second({"127.0.0.1", 0}, local_.second_party);
    second.start_serving();
    std::vector<std::string> parties{server_->address().to_string()};
    if (scheme.several_parties) parties.push_back(second.address().to_string());
    const Fetched fetched = get(*make_grpc_driver(parties), {"1"});
    EXPECT_TRUE(text_of(fetched.answers[0].bytes) == std::string_view(records).substr(6 * kMiB));
    EXPECT_EQ(fetched.stats.traffic, get(local_, {"0"}).stats.traffic);
  }
}

TEST_F(Grpc, KeysAndQueriesPassTheStockMessageLimit) {
  const std::string records = random_bytes(size_t{400} * 300);
  start(build_array(records, 300), "trivial");
  local_.publish(build_array(records, 300), {"xpir"},
                 {.given = {{kDimensionsOption, 1}, {kAggregationOption, 1}}});
  const Fetched large = get(*driver_for(server_->address()), {"399"});
  EXPECT_GT(large.stats.traffic.up, 4 * kMiB);
  EXPECT_EQ(text_of(large.answers[0].bytes), records.substr(size_t{399} * 300));

  local_.publish(build_array(records, 300), {"seal"},
                 {.security = 256, .given = {{kDimensionsOption, 1}, {kAggregationOption, 1}}});
  EXPECT_EQ(text_of(get(*driver_for(server_->address()), {"0"}).answers[0].bytes),
            records.substr(0, 300));
}

TEST_F(Grpc, ACatalogPassesTheStockMessageLimit) {
  std::map<std::string, std::string> files;
  const std::string folder = join(std::vector(12, std::string(250, 'f')), "/");
  for (size_t i = 0; i < 1500; ++i) files[concat(folder, '/', i)] = concat(i);
  const auto database = build_files(files);
  ASSERT_GT(database->manifest().catalog_bytes(), 4 * kMiB);
  start(database, "trivial");
  EXPECT_EQ(text_of(get(*driver_for(server_->address()), {folder + "/1499"}).answers[0].bytes),
            "1499");

  v1::CatalogRequest request;
  const auto read = [&] { return client_->catalog(request); };
  EXPECT_THAT(read, fails(ErrorKind::kNotFound));
  request.set_database("test");
  EXPECT_THAT(read, fails(ErrorKind::kStale));
  request.set_version(database->manifest().version());
  EXPECT_EQ(read().size(), database->manifest().catalog_bytes());
}

// Sockets of this machine that are connected to a port.
size_t connections_to(uint16_t port) {
  const std::string established =
      concat(':', std::uppercase, std::hex, std::setw(4), std::setfill('0'), port, " 01 ");
  size_t count = 0;
  for (const char* table : {"/proc/net/tcp", "/proc/net/tcp6"}) {
    std::ifstream lines(table);
    for (std::string line; std::getline(lines, line);) {
      count += line.find(established) != std::string::npos ? 1 : 0;
    }
  }
  return count;
}

// The time that an answer takes to write depends on which it is.
TEST_F(Grpc, TheSocketHasClosedBeforeAnyAnswerIsWritten) {
  start(build_files({{"a", "x"}}), "xpir");
  const uint16_t port = server_->address().port;
  ASSERT_EQ(connections_to(port), 1);
  client_->close();
  const auto driver = driver_for(server_->address());
  for (const std::string name : {"a", "absent"}) {
    std::optional<size_t> open;
    look_up(*driver, {}, {&name, 1}, [&](auto&&...) { open = connections_to(port); });
    EXPECT_EQ(open, 0);
  }
}

// The first reply cannot be written until the client reads, which it does only after a slow upload.
TEST_F(Grpc, AClientThatIsStillSendingIsNotCancelledForNotReading) {
  const auto database = build_array(random_bytes(48 * kMiB), 24 * kMiB);
  start(database, "xpir", 1s);
  const size_t size =
      hypercube::Params::choose(xpir::kVariant, database->manifest(), {}).query_bytes();
  grpc::ClientContext context;
  const auto stream = stub_->Fetch(&context);
  stream->Write(open_);
  for (size_t sent = 0; sent < 7; ++sent) {
    stream->Write(frame_of(size));
    std::this_thread::sleep_for(300ms);
  }
  stream->WritesDone();
  for (v1::FetchResponse response; stream->Read(&response);) {
  }
  EXPECT_EQ(stream->Finish().error_code(), StatusCode::OK);
}

TEST_F(Grpc, AnIdleStreamIsEnded) {
  start(build("t.csv", numbered_csv(3)), "lwe", 100ms);
  EXPECT_EQ(status_after({open_}, false), StatusCode::DEADLINE_EXCEEDED);
}

TEST_F(Grpc, AClientThatDoesNotReadHoldsUpNobodyAndIsCancelled) {
  const auto database = build_array(random_bytes(48 * kMiB), kMiB);
  start(database, "trivial", 2s);
  const long unused = database.use_count();
  grpc::ClientContext context;
  const auto stalled = stub_->Fetch(&context);
  stalled->Write(open_);
  while (database.use_count() == unused) std::this_thread::sleep_for(5ms);
  EXPECT_TRUE(get(*driver_for(server_->address()), {"47"}).answers[0].found);
  while (database.use_count() > unused) std::this_thread::sleep_for(5ms);
  for (v1::FetchResponse response; stalled->Read(&response);) EXPECT_FALSE(response.frame().last());
  EXPECT_EQ(stalled->Finish().error_code(), StatusCode::CANCELLED);
}

TEST_F(Grpc, ClientsMayHangUpWhileTheirQueriesWait) {
  start(build("t.csv", numbered_csv(3000)), "lwe");
  {
    const auto hold = local_.batcher.lock_devices();
    const auto impatient = driver_for(server_->address(), {.stream_timeout = 200ms});
    EXPECT_THAT([&] { get(*impatient, {"key1", "key2"}); },
                fails(ErrorKind::kUnavailable, "silent"));
  }
  EXPECT_TRUE(get(*driver_for(server_->address()), {"key1"}).answers[0].found);
}

TEST_F(Grpc, AStaleClientRecovers) {
  // The new version appears just after the first description has been sent.
  class Replacing final : public Connection {
   public:
    Replacing(Connection& real, LocalServer& server) : real_(real), server_(server) {}
    v1::DescribeResponse describe(const v1::DescribeRequest& request) override {
      const v1::DescribeResponse response = real_.describe(request);
      server_.publish(build("t.csv", "k,v\na,new\n"), {"lwe"});
      return response;
    }
    Bytes catalog(const v1::CatalogRequest& request) override { return real_.catalog(request); }
    std::unique_ptr<Transport> fetch(const v1::Open& open) override { return real_.fetch(open); }
    void close() override { real_.close(); }

   private:
    Connection& real_;
    LocalServer& server_;
  };
  start(build("t.csv", "k,v\na,old\n"), "lwe");
  Replacing replacing(*client_, local_);
  EXPECT_EQ(get(replacing, {"a"}).answers[0].records[0][1], "new");
}

TEST_F(Grpc, AServerThatIsPreparingSaysSo) {
  const NetworkServer server({"127.0.0.1", 0}, local_.registry);
  EXPECT_THAT([&] { get(*driver_for(server.address()), {"a"}); },
              fails(ErrorKind::kUnavailable, "preparing"));
}

}  // namespace
}  // namespace blindfetch::testing
