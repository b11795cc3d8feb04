// The tree schemes' sizes against their paper, what each half refuses, and their slow queries.
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <deque>
#include <filesystem>
#include <future>

#include "blindfetch/v1/tree.pb.h"
#include "schemes/api/elements.h"
#include "schemes/dj/tree/client.h"
#include "schemes/dj/tree/params.h"
#include "server/network_server.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/local_server.h"
#include "tests/support/remote_server.h"

namespace blindfetch::testing {
namespace {

uint64_t ciphertext_bits(uint64_t items, uint32_t children) {
  v1::Manifest manifest;
  manifest.set_slot_size(127);
  manifest.set_slot_count(items);
  manifest.set_slots_per_lookup(1);
  const auto params = tree::Params::choose(tree::kDj, manifest,
                                           {.given = {{kAggregationOption, 1},
                                                      {tree::kChildrenOption, children},
                                                      {tree::kSubtreesOption, 1},
                                                      {tree::kModulusBitsOption, 1024}}});
  const auto key = damgard_jurik::PrivateKey::generate(1024, params.levels());
  return 8 * (tree::make_query(params, key, 0).size() + params.reply_bytes());
}

TEST(Tree, HasTheBitsOfThePapersTable) {
  const std::map<uint32_t, std::vector<uint64_t>> columns{
      {2, {4096, 8192, 13312, 19456, 26624, 34816, 44032, 54272, 65536}},
      {4, {8192, 18432, 31744, 48128}},
      {8, {16384, 38912, 68608}}};
  for (const auto& [children, column] : columns) {
    uint64_t items = 1;
    for (const uint64_t bits : column)
      EXPECT_EQ(ciphertext_bits(items *= children, children), bits);
    EXPECT_EQ(ciphertext_bits(4096, children), children == 4 ? 90112 : 105472);
  }
}

class TreeServer : public ::testing::Test {
 protected:
  void start(size_t bytes, const SchemeOptions& options = {}) {
    server_.publish(build_array(random_bytes(bytes), 100), {"dj", "lwe"}, options);
  }

  std::unique_ptr<ServerStream> open() {
    const v1::Database described = server_.describe({}).databases(0);
    params_.emplace_back(
        tree::Params::parse(tree::kDj, described.manifest(), described.offers(0).parameters()));
    return server_.registry.open(open_message(described, described.offers(0)));
  }

  static std::optional<Outgoing> send(ServerStream& server_stream, v1::Kind kind,
                                      const std::string& message) {
    v1::Frame frame = FrameSlice({0, kind}, 0, message.size()).frame;
    frame.set_data(message);
    return server_stream.receive(frame);
  }

  // Of this process's threads.
  static size_t count_nice() {
    size_t count = 0;
    for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
      const auto id = static_cast<id_t>(std::stoul(task.path().filename()));
      count += getpriority(PRIO_PROCESS, id) > getpriority(PRIO_PROCESS, 0) ? 1 : 0;
    }
    return count;
  }

  LocalServer server_;
  std::vector<tree::Params> params_;
};

TEST_F(TreeServer, AClientRefusesAShortModulusAndABadTree) {
  start(5000, {.given = {{tree::kModulusBitsOption, 1024}}});
  server_.on_request = [](v1::Frame&) { ADD_FAILURE(); };
  EXPECT_THAT([&] { get(server_.parties(), {"1"}, {.scheme = "dj"}); },
              fails(ErrorKind::kVerification, "1024-bit modulus is weaker"));
  const auto refuses = [&](const std::function<void(v1::TreeParameters&)>& change,
                           const char* reason) {
    server_.on_describe = [&](v1::DescribeResponse& description) {
      change_parameters(description, change);
    };
    EXPECT_THAT([&] { get(server_, {"1"}); }, fails(ErrorKind::kVerification, reason));
  };
  refuses([](auto& tree) { tree.set_modulus_bits(1 << 20); }, "length");
  refuses([](auto& tree) { tree.set_aggregation(0); }, "aggregation");
  refuses([](auto& tree) { tree.add_children(1); }, "levels");
  refuses([](auto& tree) { tree.mutable_children()->Resize(25, 2); }, "levels");
  refuses([](auto& tree) { tree.add_children(UINT32_MAX); }, "limits");
  refuses(
      [](auto& tree) {
        tree.set_modulus_bits(3072);
        tree.mutable_children()->Resize(23, 2);
        tree.add_children(400);
      },
      "their work");
  refuses(
      [](auto& tree) {
        tree.set_aggregation(1);
        tree.clear_children();
        tree.add_children(2);
      },
      "does not cover");
}

TEST_F(TreeServer, ChecksTheModulusAndEveryCiphertext) {
  start(5000);
  const std::string modulus(32, '\x81');
  for (const std::string& bad :
       {modulus.substr(1), '\x80' + modulus.substr(1), modulus.substr(1) + '\x7F'}) {
    EXPECT_THAT([&] { send(*open(), v1::KIND_KEYS, bad); }, fails(ErrorKind::kInput, "malformed"));
  }
  const std::string query(params_[0].query_bytes(), 1);
  EXPECT_THAT([&] { send(*open(), v1::KIND_QUERY, query); }, fails(ErrorKind::kInput, "before"));
  for (const std::string& bad : {std::string(64, 0) + query.substr(64), query.substr(1) + '\xFF'}) {
    const auto server_stream = open();
    send(*server_stream, v1::KIND_KEYS, modulus);
    EXPECT_THAT([&] { send(*server_stream, v1::KIND_QUERY, bad); },
                fails(ErrorKind::kInput, "range"));
    EXPECT_THAT([&] { send(*server_stream, v1::KIND_KEYS, modulus); }, fails(ErrorKind::kInput));
  }
  // It need not be a product of two primes.
  const auto server_stream = open();
  send(*server_stream, v1::KIND_KEYS, modulus);
  std::optional<Outgoing> reply = send(*server_stream, v1::KIND_QUERY, query);
  EXPECT_TRUE(reply && reply->next_frame().data().size() == params_[0].reply_bytes());
}

// Each would take many minutes.
TEST_F(TreeServer, SlowQueriesRunAFewAtATimeBesideFastOnesAndStopWhenDropped) {
  start(20000000, {.threads = 2, .given = {{tree::kModulusBitsOption, 3072}}});
  std::vector<std::unique_ptr<ServerStream>> streams;
  std::deque<Outgoing> replies;
  while (replies.size() < 6) {
    ServerStream& server_stream = *streams.emplace_back(open());
    send(server_stream, v1::KIND_KEYS, std::string(384, '\x81'));
    std::optional<Outgoing> reply =
        send(server_stream, v1::KIND_QUERY, std::string(params_[0].query_bytes(), 1));
    if (!reply) FAIL();
    EXPECT_FALSE(replies.emplace_back(std::move(*reply)).poll_frame([] {}));
  }
  await([] { return count_nice() >= 6; });
  EXPECT_EQ(get(server_, {"7"}, {.scheme = "lwe"}).answers[0].bytes.size(), 100);
  EXPECT_EQ(count_nice(), 6);
  replies.clear();
  await([] { return count_nice() == 0; });
}

TEST_F(TreeServer, AQueryEndsWithItsVersionAndItsClientMayBeSlow) {
  DatabaseRegistry registry(server_.batcher, std::chrono::milliseconds(0));
  const auto schemes = named_schemes({"dj"}, {});
  registry.publish("test", build_array(random_bytes(20000000), 100), {schemes});
  const v1::Database described = registry.describe().databases(0);
  const auto params =
      tree::Params::parse(tree::kDj, described.manifest(), described.offers(0).parameters());
  const v1::Open open = open_message(described, described.offers(0));
  EXPECT_GT(static_cast<uint64_t>(registry.open(open)->extra_patience().count()) * 1250,
            params.query_bytes() + params.reply_bytes());
  NetworkServer server({"127.0.0.1", 0}, registry);
  server.start_serving();
  const auto client = connect(server.address());
  const auto stream = client->fetch(open);
  stream->send({0, v1::KIND_KEYS}, Bytes(384, 0x81));
  stream->send({0, v1::KIND_QUERY}, Bytes(params.query_bytes(), 1));
  await([] { return count_nice() > 0; });
  registry.publish("test", build_array("x", 1), {schemes});
  EXPECT_THAT([&] { stream->read(); }, fails(ErrorKind::kStale, "replaced"));
  await([] { return count_nice() == 0; });
}

TEST_F(TreeServer, AClientTakesAnotherSchemeOnAnyLinkUnlessThisIsNamed) {
  start(50000);
  EXPECT_EQ(get(server_.parties(), {"1"}, {.security = 0, .preferences = {100, 100}}).stats.scheme,
            "lwe");
  EXPECT_EQ(get(server_, {"1"}, {.scheme = "dj"}).stats.scheme, "dj");
}

// Each slot is in so many leaves that the tree is thousands of times the database.
TEST_F(TreeServer, RefusesADatabaseThatWouldTakeHours) {
  const auto database =
      build("t.csv", numbered_csv(100000) + "long," + std::string(250000, 'x'), {.slot_size = 64});
  EXPECT_THAT(
      [&] {
        server_.publish(
            database, {"paillier"},
            {.threads = 1, .given = {{kAggregationOption, 1}, {tree::kModulusBitsOption, 3072}}});
      },
      fails(ErrorKind::kInput, "hours a query on 1 thread"));
}

}  // namespace
}  // namespace blindfetch::testing
