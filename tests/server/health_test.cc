#include <gtest/gtest.h>

#include <future>

#include "blindfetch/internal/health.grpc.pb.h"
#include "client/grpc/endpoint.h"
#include "server/network_server.h"
#include "tests/support/local_server.h"

namespace blindfetch::testing {
namespace {

class HealthChecks : public ::testing::Test {
 protected:
  using Response = grpc::health::v1::HealthCheckResponse;

  struct Watch {
    // Returns UNKNOWN once the call has ended.
    Response::ServingStatus next() const {
      Response response;
      reader->Read(&response);
      return response.status();
    }

    std::unique_ptr<grpc::ClientContext> context = std::make_unique<grpc::ClientContext>();
    std::unique_ptr<grpc::ClientReader<Response>> reader;
  };

  static grpc::health::v1::HealthCheckRequest request_for(const char* service) {
    grpc::health::v1::HealthCheckRequest request;
    request.set_service(service);
    return request;
  }

  Watch watch(const char* service) {
    Watch started;
    started.reader = stub_.Watch(started.context.get(), request_for(service));
    return started;
  }

  LocalServer local_;
  std::unique_ptr<NetworkServer> server_ = std::make_unique<NetworkServer>(
      Address{"127.0.0.1", 0}, local_.registry, ServiceOptions{{.connections = 2}});
  grpc::health::v1::Health::Stub stub_{Endpoint(server_->address(), {}).channel()};
};

TEST_F(HealthChecks, AWatcherIsToldEachChangeAndDoesNotHoldUpAStop) {
  const Watch watching = watch("blindfetch.v1.Pir");
  EXPECT_EQ(watching.next(), Response::NOT_SERVING);
  server_->start_serving();
  EXPECT_EQ(watching.next(), Response::SERVING);
  const auto stopping = std::async(std::launch::async, [&] { server_.reset(); });
  EXPECT_EQ(watching.next(), Response::NOT_SERVING);
  EXPECT_EQ(watching.next(), Response::UNKNOWN);
  EXPECT_EQ(watching.reader->Finish().error_message(), "the server is stopping");
  stopping.wait();
}

TEST_F(HealthChecks, AnUnknownServiceIsNamedAsSuch) {
  grpc::ClientContext context;
  Response response;
  EXPECT_EQ(stub_.Check(&context, request_for("other"), &response).error_code(),
            grpc::StatusCode::NOT_FOUND);
  EXPECT_EQ(watch("other").next(), Response::SERVICE_UNKNOWN);
}

TEST_F(HealthChecks, WatchersAreAsManyAsConnectionsAtMost) {
  const Watch first = watch("");
  const Watch second = watch("");
  for (const Watch* one : {&first, &second}) EXPECT_EQ(one->next(), Response::NOT_SERVING);
  EXPECT_EQ(watch("").reader->Finish().error_code(), grpc::StatusCode::RESOURCE_EXHAUSTED);
  first.context->TryCancel();
  await([&] { return watch("").next() == Response::NOT_SERVING; });
}

}  // namespace
}  // namespace blindfetch::testing
