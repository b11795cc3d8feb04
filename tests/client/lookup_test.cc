// How the client chooses, and what it makes of a server that lies.
#include "client/core/lookup.h"

#include <gtest/gtest.h>

#include "client/core/version_tries.h"
#include "tests/support/errors.h"
#include "tests/support/local_server.h"

namespace blindfetch::testing {
namespace {

using ::testing::ElementsAre;

TEST(Lookup, TakesTheSchemeThatMovesFewerBytesForTheWholeGet) {
  LocalServer server;
  server.publish(build("t.csv", numbered_csv(30000)), {"lwe", "trivial"});
  const std::vector<std::string> many(30, "key1");
  EXPECT_EQ(get(server, {"key1"}).stats.scheme, "lwe");
  EXPECT_EQ(get(server, many).stats.scheme, "trivial");
  EXPECT_EQ(get(server, many, {.scheme = "lwe"}).stats.scheme, "lwe");
}

TEST(Lookup, PassesOverASchemeThatItDoesNotKnow) {
  LocalServer server;
  server.publish(build("t.csv", numbered_csv(3)), {"trivial", "lwe"});
  server.on_describe = [](v1::DescribeResponse& description) {
    description.mutable_databases(0)->mutable_offers(0)->set_revision(99);
  };
  EXPECT_EQ(get(server, {"key1"}).stats.scheme, "lwe");
  EXPECT_THAT([&] { get(server, {"key1"}, {.scheme = "trivial"}); },
              fails(ErrorKind::kNotFound, "upgrade"));
}

TEST(Lookup, AnswersThousandsOfKeysInOrderInWindowsOf64) {
  LocalServer server;
  server.publish(build("t.csv", numbered_csv(100)), {"lwe"});
  std::vector<std::string> keys;
  keys.reserve(2000);
  for (size_t i = 0; i < 2000; ++i) keys.push_back(concat("key", i * 7 % 150));
  const Fetched fetched = get(server, keys);
  for (size_t i = 0; i < keys.size(); ++i) {
    const KeptAnswer& answer = fetched.answers[i];
    ASSERT_EQ(answer.found, i * 7 % 150 < 100);
    EXPECT_TRUE(!answer.found || answer.records[0][0] == keys[i]);
  }
  EXPECT_EQ(std::ranges::count(server.take_transcript(), "end"), 32);
}

TEST(Lookup, GivesUpOnAVersionThatIsAlwaysRefused) {
  LocalServer server;
  server.publish(build("t.csv", numbered_csv(3)), {"trivial"});
  server.on_describe = [](v1::DescribeResponse& description) {
    description.mutable_databases(0)->mutable_manifest()->set_version("old");
  };
  EXPECT_THAT([&] { get(server, {"key1"}); }, fails(ErrorKind::kStale));
  EXPECT_EQ(std::ranges::count(server.take_transcript(), "describe"),
            1 + VersionTries::kMostRestarts);
}

TEST(Lookup, AsksAgainOnlyForAStatusThatHasARemedy) {
  LocalServer server;
  server.publish(build("t.csv", numbered_csv(3)), {"lwe"});
  server.on_response = [](const v1::Frame& frame) {
    if (frame.kind() == v1::KIND_REPLY) fail(ErrorKind::kUnavailable, "failed");
  };
  EXPECT_THAT([&] { get(server, {"key1"}); }, fails(ErrorKind::kUnavailable));
  EXPECT_EQ(std::ranges::count(server.take_transcript(), "drop"), 1);
}

TEST(Lookup, RefusesImpossibleSizesBeforeItSendsAnything) {
  LocalServer server;
  server.publish(build("t.csv", numbered_csv(3)), {"lwe", "trivial"});
  for (const auto& change : std::vector<std::function<void(v1::Manifest&)>>{
           [](auto& m) { m.set_slot_size(0); }, [](auto& m) { m.set_slot_size(10); },
           [](auto& m) { m.set_slot_size(UINT64_MAX); }, [](auto& m) { m.set_slot_count(0); },
           [](auto& m) { m.set_slot_count(UINT64_MAX); },
           [](auto& m) { m.set_slot_count(uint64_t{1} << 40U); },
           [](auto& m) { m.set_slots_per_lookup(2); },
           [](auto& m) { m.mutable_table()->set_home_slots(0); },
           [](auto& m) { m.mutable_table()->clear_columns(); }}) {
    server.on_describe = [&](v1::DescribeResponse& description) {
      change(*description.mutable_databases(0)->mutable_manifest());
    };
    EXPECT_THAT([&] { get(server, {"key1"}); }, fails(ErrorKind::kVerification));
    EXPECT_THAT(server.take_transcript(), ElementsAre("describe"));
  }
}

TEST(Lookup, GivesNoAnswerUntilEveryStreamHasClosedAndPassed) {
  LocalServer server;
  server.publish(build("t.csv", numbered_csv(3)), {"lwe"});
  server.on_response = [seen = 0](v1::Frame& frame) mutable {
    if (++seen == 40) frame.set_data(std::string(frame.data().size(), 'x'));
  };
  size_t answers = 0;
  const std::vector<std::string> keys(130, "key1");
  LocalDriver driver(server.parties());
  EXPECT_THAT([&] { look_up(driver, {}, keys, [&](auto&&...) { ++answers; }); },
              fails(ErrorKind::kVerification));
  EXPECT_EQ(answers, 0);
  EXPECT_EQ(std::ranges::count(server.take_transcript(), "end"), 3);
}

}  // namespace
}  // namespace blindfetch::testing
