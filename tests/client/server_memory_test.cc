// A client that keeps a description between look-ups, and never answers from a stale one.
#include "client/core/server_memory.h"

#include <gtest/gtest.h>

#include "client/cache/folder_cache.h"
#include "tests/support/errors.h"
#include "tests/support/local_parties.h"
#include "tests/support/publishers.h"

namespace blindfetch::testing {
namespace {

using ::testing::Contains;
using ::testing::StartsWith;

class KeptDescription : public ::testing::Test {
 protected:
  KeptDescription() {
    server_.registry.set_retention({std::chrono::hours(1), std::chrono::hours(1)});
  }

  static Snapshot table(const std::string& value, const BuildOptions& options = {}) {
    return build("t.csv", "k,v,p\na," + value + ",x\n", options);
  }

  // Returns the key's value, and whether it took a description.
  std::pair<std::string, bool> ask() {
    const Fetched fetched = get(server_, {"a"}, options_);
    transcript_ = server_.take_transcript();
    return {fetched.answers[0].records.at(0)[1], std::ranges::count(transcript_, "describe") > 0};
  }

  void expect_fresh_then_kept(const std::string& value) {
    EXPECT_EQ(ask(), std::pair(value, true));
    EXPECT_EQ(ask(), std::pair(value, false));
  }

  LocalServer server_;
  LookupOptions options_{.memory = std::make_shared<ServerMemory>()};
  std::vector<std::string> transcript_;
};

TEST_F(KeptDescription, EveryChangeShowsAtOnceAlthoughTheServerKeepsOldVersions) {
  for (const bool has_partition : {false, true}) {
    options_ = {.memory = std::make_shared<ServerMemory>()};
    if (has_partition) options_.partition = "x";
    Snapshot version = table("1", {.partition = "p"});
    server_.publish(version, {"lwe"});
    expect_fresh_then_kept("1");
    for (const char* value : {"2", "3"}) {
      version = with_changes(version, "u.csv", concat("k,v,p\na,", value, ",x\n"));
      server_.publish(version, {"lwe"});
      expect_fresh_then_kept(value);
    }
    server_.publish(version.base, {"lwe"});
    expect_fresh_then_kept("1");
    server_.publish(version.base, {"trivial"});
    expect_fresh_then_kept("1");
  }
}

TEST_F(KeptDescription, WhatTheCacheHasIsStillConfirmed) {
  const Folder folder;
  options_.cache = make_folder_cache(folder.path(), kMiB);
  server_.publish(table("1"), {"trivial"});
  for (int i = 0; i < 3; ++i) EXPECT_EQ(ask(), std::pair(std::string("1"), true));
  server_.publish(table("2"), {"trivial"});
  EXPECT_EQ(ask().first, "2");
  options_.scheme = "lwe";
  const Snapshot first = with_changes(table("2"), "u.csv", "k,v,p\na,3,x\n");
  server_.publish(first.base, {"lwe"});
  server_.publish(first, {"lwe"});
  expect_fresh_then_kept("3");
  EXPECT_THAT(transcript_, Contains(StartsWith("open")).Times(1)) << "the delta is in the cache";
  server_.publish(with_changes(first, "u.csv", "k,v,p\na,4,x\n"), {"lwe"});
  expect_fresh_then_kept("4");
}

TEST_F(KeptDescription, TheCacheGivesNoAnswerWhereNothingConfirmsIt) {
  const Folder folder;
  options_.cache = make_folder_cache(folder.path(), kMiB);
  server_.publish(table("1"), {"trivial"});
  ask();
  server_.on_describe = [](v1::DescribeResponse& /*all*/) {
    fail(ErrorKind::kUnavailable, "gone");
  };
  EXPECT_THAT([&] { ask(); }, fails(ErrorKind::kUnavailable, "gone"));
}

TEST_F(KeptDescription, ARefusalOfAnOldOneIsNotTheLookUps) {
  server_.publish(table("1"), {"trivial"});
  ask();
  server_.publish(table("2", {.sorted = true}), {"trivial"});
  options_.keys.are_prefixes = true;
  expect_fresh_then_kept("2");
}

TEST_F(KeptDescription, AnExpiredHeadIsNotUsed) {
  WallTime now = std::chrono::system_clock::now();
  options_ = trusting(options_);
  options_.publisher.now = [&] { return now; };
  const Snapshot version = with_head(table("1", with_signing()), now);
  server_.publish(version, {"trivial"});
  expect_fresh_then_kept("1");
  now += std::chrono::hours(24);
  EXPECT_THAT([&] { ask(); }, fails(ErrorKind::kVerification, "expired"));
  server_.registry.renew("test", with_head(version, now).head.value_or(v1::SignedHead()));
  expect_fresh_then_kept("1");
}

TEST_F(KeptDescription, NothingThatIsDecodedChangesTheNextLookUp) {
  server_.publish(table("1"), {"lwe"});
  expect_fresh_then_kept("1");
  const std::vector<std::string> usual = transcript_;
  server_.on_response = [](v1::Frame& frame) {
    frame.set_data(std::string(frame.data().size(), '\1'));
  };
  EXPECT_THAT([&] { ask(); }, fails(ErrorKind::kVerification));
  EXPECT_EQ(server_.take_transcript(), usual);
  server_.on_response = nullptr;
  ask();
  EXPECT_EQ(transcript_, usual);
}

TEST(KeptDescriptionOfParties, AMinorityThatLagsCannotConfirmIt) {
  LocalParties parties;
  parties.options.memory = std::make_shared<ServerMemory>();
  parties.options.threshold = 1;
  parties.start(5, {"goldberg"});
  parties.expect_right();
  const Snapshot next = with_changes(parties.database, "u.csv", "key,value\nnew,x\n");
  for (uint32_t party = 1; party <= 3; ++party) {
    parties.servers[party - 1].publish(next, {"goldberg"}, {.party = party, .parties = 5});
  }
  EXPECT_TRUE(get(parties.connections, {"new"}, parties.options).answers[0].found);
}

TEST(KeptDescriptionOfParties, PartiesThatSwapTheirNumbersAreDescribedAgain) {
  LocalParties parties;
  parties.options.memory = std::make_shared<ServerMemory>();
  parties.start(2, {"raid"});
  parties.expect_right();
  std::swap(parties.connections[0], parties.connections[1]);
  parties.servers[0].take_transcript();
  parties.expect_right();
  EXPECT_THAT(parties.servers[0].take_transcript(), Contains("describe"));
}

TEST(KeptDescriptionOfParties, NoneIsKeptWhileOneLags) {
  LocalParties parties;
  parties.retention = {std::chrono::hours(1), std::chrono::hours(1)};
  parties.options.memory = std::make_shared<ServerMemory>();
  parties.start(2, {"goldberg"});
  parties.expect_right();
  EXPECT_TRUE(parties.options.memory->version());
  const Snapshot next = with_changes(parties.database, "u.csv", "key,value\nnew,x\n");
  parties.servers[0].publish(next, {"goldberg"}, {.party = 1, .parties = 2});
  parties.expect_right();
  EXPECT_FALSE(parties.options.memory->version());
  parties.servers[1].publish(next, {"goldberg"}, {.party = 2, .parties = 2});
  EXPECT_TRUE(get(parties.connections, {"new"}, parties.options).answers[0].found);
  EXPECT_TRUE(parties.options.memory->version());
}

}  // namespace
}  // namespace blindfetch::testing
