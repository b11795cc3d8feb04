// Python's stock gRPC against the server.
#include <gtest/gtest.h>

#include "server/network_server.h"
#include "tests/cli/expect.h"
#include "tests/support/local_server.h"

namespace blindfetch::testing {
namespace {

class StockClient : public ::testing::Test {
 protected:
  // The command on the protocol's page.
  void make_stubs(const std::string& protos, const std::string& files) const {
    const Finished made = run({"/bin/sh", "-c",
                               "cd \"$0\" && protoc --python_out=\"$1\" --grpc_out=\"$1\" "
                               "--plugin=protoc-gen-grpc=/usr/bin/grpc_python_plugin " +
                                   files,
                               protos, stubs_.path()});
    ASSERT_EQ(made.code, 0) << made.err;
  }

  Finished python(const std::string& script, const Command& arguments) const {
    return run(Command{"/usr/bin/env", "PYTHONPATH=" + stubs_.path().string(), "/usr/bin/python3",
                       "-B", fixture("../../" + script)} +
               arguments);
  }

  Folder stubs_;
};

TEST_F(StockClient, TheExampleFetchesARecordUnderChor) {
  make_stubs(fixture("../../proto"), "blindfetch/v1/*.proto");
  const std::string records = random_bytes(size_t{50} * 20011);
  const Command options{stubs_.write("records", records), "--record-size", "50", "--scheme",
                        "chor"};
  const auto party = [&](const char* number) {
    return Served(options + Command{"--party", number});
  };
  const std::array parties{party("1/3"), party("2/3"), party("3/3")};
  const auto get = [&](size_t index, size_t count) {
    Command arguments{concat(index)};
    for (size_t i = 0; i < count; ++i) arguments.push_back(parties[i].address);
    return python("docs/examples/chor_lookup.py", arguments);
  };
  for (const size_t index : {0, 12347, 20010}) {
    const Finished got = get(index, 2 + (index % 2));
    EXPECT_EQ(got.out, records.substr(index * 50, 50));
    EXPECT_EQ(got.err, "'records': 20011 records\n");
  }
  EXPECT_THAT(get(20011, 2).err, ::testing::HasSubstr("out of range"));
}

TEST_F(StockClient, HealthFollowsPreparationAndNeitherItNorReflectionNeedsAToken) {
  make_stubs("/usr/share/grpc-proto/grpc/health/v1", "health.proto");
  make_stubs("/usr/share/grpc-proto/grpc/reflection/v1alpha", "reflection.proto");
  const LocalServer local;
  NetworkServer server({"127.0.0.1", 0}, local.registry);
  server.set_tokens({"0123456789abcdef"});
  const auto inspect = [&] {
    const Finished finished =
        python("tests/deployment/inspect_server.py", {server.address().to_string()});
    return finished.out + finished.err;
  };
  const std::string services =
      "blindfetch.v1.Pir: Describe Catalog Fetch Probe Evaluate\ngrpc.health.v1.Health: Check "
      "Watch\n";
  EXPECT_EQ(inspect(), "NOT_SERVING NOT_SERVING\n" + services);
  server.start_serving();
  EXPECT_EQ(inspect(), "SERVING SERVING\n" + services);
}

}  // namespace
}  // namespace blindfetch::testing
