// The client against a gRPC server that stalls, trickles or floods.
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <gtest/gtest.h>

#include "blindfetch/v1/pir.grpc.pb.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/local_server.h"
#include "tests/support/remote_server.h"

namespace blindfetch::testing {
namespace {

using namespace std::chrono_literals;

// Its streams send pieces of one size until the client hangs up.
class Endless final : public v1::Pir::Service {
 public:
  grpc::Status Describe(grpc::ServerContext* context, const v1::DescribeRequest*,
                        v1::DescribeResponse* response) override {
    while (stalls && !context->IsCancelled()) std::this_thread::sleep_for(5ms);
    if (compresses) context->set_compression_algorithm(GRPC_COMPRESS_GZIP);
    *response = description;
    return grpc::Status::OK;
  }

  grpc::Status Catalog(grpc::ServerContext*, const v1::CatalogRequest*,
                       grpc::ServerWriter<v1::CatalogResponse>* stream) override {
    v1::CatalogResponse response;
    response.set_data(std::string(piece_bytes, 'x'));
    while (stream->Write(response)) std::this_thread::sleep_for(pause);
    return grpc::Status::OK;
  }

  grpc::Status Fetch(
      grpc::ServerContext*,
      grpc::ServerReaderWriter<v1::FetchResponse, v1::FetchRequest>* stream) override {
    v1::FetchResponse response;
    v1::Frame& frame = *response.mutable_frame();
    frame.set_kind(v1::KIND_PREAMBLE);
    frame.set_data(std::string(piece_bytes, 'x'));
    for (; stream->Write(response); frame.set_offset(frame.offset() + piece_bytes))
      std::this_thread::sleep_for(pause);
    return grpc::Status::OK;
  }

  v1::DescribeResponse description;
  size_t piece_bytes = 1;
  std::chrono::milliseconds pause = 10ms;
  bool stalls = false;
  bool compresses = false;
};

class WaryClient : public ::testing::Test {
 protected:
  void describe_as(const SharedDatabase& database) {
    LocalServer honest;
    honest.publish(database, {"trivial"});
    service_.description = honest.describe({});
  }

  void look_up(const ConnectionOptions& options = {.stream_timeout = 500ms}) {
    int port = 0;
    grpc::ServerBuilder builder;
    builder.AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port);
    builder.RegisterService(&service_);
    const auto server = builder.BuildAndStart();
    get(*driver_for({"127.0.0.1", static_cast<uint16_t>(port)}, options), {"0"});
  }

  static SharedDatabase many_files() {
    std::map<std::string, std::string> files;
    for (size_t i = 0; i < 100; ++i) files[std::string(200, 'f') + concat(i)] = "x";
    return build_files(files);
  }

  Endless service_;
};

TEST_F(WaryClient, GivesUpOnADescriptionThatNeverComes) {
  service_.stalls = true;
  EXPECT_THAT([&] { look_up({.describe_timeout = 200ms}); },
              fails(ErrorKind::kUnavailable, "no answer"));
}

TEST_F(WaryClient, GivesUpOnATrickledReply) {
  describe_as(build_array(random_bytes(kMiB), 256));
  EXPECT_THAT([&] { look_up(); }, fails(ErrorKind::kUnavailable, "silent, or nearly"));
}

TEST_F(WaryClient, GivesUpOnATrickledCatalog) {
  describe_as(many_files());
  EXPECT_THAT([&] { look_up(); }, fails(ErrorKind::kUnavailable, "silent, or nearly"));
}

TEST_F(WaryClient, KeepsToItsTimeoutWhateverTheProgress) {
  describe_as(build_array(random_bytes(32 * kMiB), kMiB));
  service_.piece_bytes = kFrameBytes;
  service_.pause = 100ms;
  EXPECT_THAT([&] { look_up({.total_timeout = 500ms}); },
              fails(ErrorKind::kUnavailable, "--timeout"));
}

TEST_F(WaryClient, TakesNoMoreOfAReplyThanWasDescribed) {
  describe_as(build_array(random_bytes(kMiB), 256));
  service_.piece_bytes = kFrameBytes;
  EXPECT_THAT([&] { look_up({}); }, fails(ErrorKind::kVerification, "too long"));
}

TEST_F(WaryClient, TakesNoMoreOfACatalogThanWasDescribed) {
  describe_as(many_files());
  service_.piece_bytes = kMiB;
  EXPECT_THAT([&] { look_up({}); }, fails(ErrorKind::kVerification, "not the size"));
}

TEST_F(WaryClient, RefusesADescriptionFullOfOffers) {
  describe_as(build_array("x", 1));
  for (size_t i = 0; i < 100000; ++i) service_.description.mutable_databases(0)->add_offers();
  EXPECT_THAT([&] { look_up({}); }, fails(ErrorKind::kVerification, "more than 32 offers"));
}

TEST_F(WaryClient, RefusesADescriptionThatIsHugeEvenIfCompressed) {
  describe_as(build_array("x", 1));
  service_.description.set_device(std::string(64 * kMiB, 'x'));
  service_.compresses = true;
  EXPECT_THAT([&] { look_up({}); }, fails(ErrorKind::kUnavailable, "no answer"));
}

}  // namespace
}  // namespace blindfetch::testing
