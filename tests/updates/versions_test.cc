// Parties and replicas that update at their own pace, and the memory of the versions that they
// keep.
#include <gtest/gtest.h>

#include <random>

#include "schemes/api/scheme_client.h"
#include "tests/support/errors.h"
#include "tests/support/local_parties.h"

namespace blindfetch::testing {
namespace {

using std::chrono::hours;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

// A table whose key "serial" has the number of its version. Every fourth is compacted.
class Versions : public ::testing::Test, protected LocalParties {
 protected:
  Versions() {
    retention = {hours(1), hours(1)};
    use_table({});
  }

  void use_table(const BuildOptions& built) {
    database = build("t.csv", numbered_csv(3000) + "serial,0\n", built);
    versions_ = {database};
    for (size_t i = 1; i <= 5; ++i) {
      const Snapshot next =
          with_changes(versions_.back(), "u.csv", concat("key,value\nserial,", i));
      versions_.push_back(i % 4 == 0 ? Snapshot(compacted(next)) : next);
    }
  }

  void move_to(size_t party, size_t version) {
    const auto count = static_cast<uint32_t>(servers.size());
    SchemeOptions offered;
    if (count > 1) offered = {.party = static_cast<uint32_t>(party + 1), .parties = count};
    servers[party].publish(versions_.at(version), {scheme_}, offered);
  }

  void start(size_t count, const std::string& scheme = "goldberg") {
    scheme_ = scheme;
    LocalParties::start(count, {scheme});
  }

  void start_alone() {
    scheme_ = "lwe";
    servers.emplace_back().registry.set_retention(retention);
    connections = {borrowed(servers[0])};
    move_to(0, 0);
  }

  std::string serial() {
    return get(connections, {"serial"}, options).answers[0].records.at(0).at(1);
  }

  std::vector<Snapshot> versions_;
  std::string scheme_;
};

TEST_F(Versions, TwoPartiesFailNoLookupWhileOneLags) {
  for (const bool is_sorted : {false, true}) {
    use_table({.sorted = is_sorted});
    start(2, is_sorted ? "goldberg" : "cip");
    for (size_t version = 1; version <= 5; ++version) {
      move_to(0, version);
      EXPECT_EQ(serial(), "0");
    }
    for (size_t version = 1; version <= 5; ++version) {
      move_to(1, version);
      EXPECT_EQ(serial(), concat(version));
    }
  }
}

TEST_F(Versions, APartitionThatOnePartyHasDroppedIsStillServed) {
  database = build("t.csv", "key,value\na,x\nb,x\nc,y\n", {.partition = "value"});
  versions_ = {database, with_changes(database, "u.csv", "", "c")};
  start(2);
  move_to(0, 1);
  options.partition = "y";
  EXPECT_TRUE(get(connections, {"c"}, options).answers[0].found);
  move_to(1, 1);
  EXPECT_THAT([&] { get(connections, {"c"}, options); },
              fails(ErrorKind::kNotFound, "no such partition"));
}

TEST_F(Versions, TheNewestThatAMajorityHasIsTakenIfThatCanDecode) {
  start(3);
  for (size_t version = 1; version <= 5; ++version) move_to(0, version);
  move_to(1, 1);
  EXPECT_EQ(serial(), "0");  // by default it takes all three
  options.threshold = 1;
  EXPECT_EQ(serial(), "1");
  EXPECT_EQ(expect_right().left_out.size(), 1);
  start(3, "cip");
  move_to(0, 1);
  move_to(1, 1);
  EXPECT_EQ(serial(), "0");  // and this scheme always does
}

TEST_F(Versions, LiarsCannotOutvoteTheRestWithAVersionOfTheirOwn) {
  options.threshold = 1;
  start(5);
  versions_.emplace_back(build("t.csv", "key,value\nserial,forged\n"));
  for (const size_t liar : {0U, 1U}) move_to(liar, 6);
  EXPECT_EQ(serial(), "0");
  // Not even when they are the largest group, or the only one that answers.
  retention = {};
  start(5);
  for (const size_t liar : {0U, 1U}) move_to(liar, 6);
  move_to(2, 1);
  move_to(3, 2);
  EXPECT_THAT([&] { serial(); }, fails(ErrorKind::kUnavailable, "disagree"));
  for (const size_t honest : {2U, 3U, 4U}) {
    servers[honest].on_describe = [](auto&) { fail(ErrorKind::kUnavailable, "down"); };
  }
  EXPECT_THAT([&] { serial(); }, fails(ErrorKind::kUnavailable, "a majority"));
  for (LocalServer& server : servers) {
    EXPECT_THAT(server.take_transcript(), Not(::testing::Contains(::testing::StartsWith("open"))));
  }
}

TEST_F(Versions, AClaimToAVersionThatAPartyLacksCostsOnlyAnotherTry) {
  options.threshold = 1;
  start(3);
  move_to(0, 1);
  servers[2].on_describe = [&](v1::DescribeResponse& description) {
    v1::Database& described = *description.mutable_databases(0);
    described.clear_versions();
    described.add_versions(versions_[1].manifest().version());
  };
  EXPECT_EQ(serial(), "0");
}

TEST_F(Versions, APartyThatLagsStandsInForOneThatFails) {
  options.threshold = 1;
  for (const ErrorKind kind : {ErrorKind::kUnavailable, ErrorKind::kStale}) {
    start(3);
    for (size_t version = 1; version <= 5; ++version) {
      move_to(0, version);
      move_to(2, version);
    }
    EXPECT_EQ(serial(), "5");
    servers[2].on_request = [kind](const v1::Frame&) { fail(kind, "refused"); };
    EXPECT_EQ(serial(), "0");
  }
}

TEST_F(Versions, OnlySoManyAreKept) {
  retention.most_versions = 3;
  start(2);
  for (size_t version = 1; version <= 5; ++version) move_to(0, version);
  EXPECT_EQ(servers[0].registry.statuses()[0].earlier_versions, 2);
  move_to(1, 3);
  EXPECT_EQ(serial(), "3");
}

TEST_F(Versions, AVersionPastItsTimeIsGone) {
  retention = {std::chrono::milliseconds(1), std::chrono::milliseconds(1)};
  start(2);
  move_to(0, 1);
  std::this_thread::sleep_for(std::chrono::milliseconds(2));
  EXPECT_EQ(servers[0].registry.statuses()[0].earlier_versions, 1);
  servers[0].registry.forget_expired();
  EXPECT_EQ(servers[0].registry.statuses()[0].earlier_versions, 0);
  EXPECT_THAT([&] { serial(); }, fails(ErrorKind::kUnavailable, "disagree"));
}

TEST_F(Versions, ALongGetHoldsOneVersionWhileDeltasComeAndGo) {
  retention = {};
  start_alone();
  move_to(0, 1);
  size_t updates = 0;
  servers[0].on_request = [&](const v1::Frame& frame) {
    if (frame.query() == 0 && frame.offset() == 0) move_to(0, 2 + (updates++ % 2));
  };
  const Fetched fetched = get(connections, std::vector<std::string>(200, "serial"));
  EXPECT_GE(updates, 4);
  for (const KeptAnswer& answer : fetched.answers) ASSERT_EQ(answer.records.at(0).at(1), "1");
  EXPECT_EQ(std::ranges::count(servers[0].take_transcript(), "describe"), 1);
}

TEST_F(Versions, ALoneServerKeepsOnlyThoseInUse) {
  retention = {{}, hours(1)};
  start_alone();
  move_to(0, 1);
  const auto kept = [&] { return servers[0].registry.statuses()[0].earlier_versions; };
  EXPECT_EQ(kept(), 0);
  const v1::Database described = servers[0].describe({}).databases(0);
  move_to(0, 2);
  move_to(0, 3);
  EXPECT_EQ(kept(), 1);
  EXPECT_NE(servers[0].fetch(open_message(described, described.offers(0))), nullptr);
}

TEST_F(Versions, ALoneServerKeepsFewThatHaveNoStreamAndAllThatHaveOne) {
  retention = {{}, hours(1)};
  start_alone();
  move_to(0, 1);
  const v1::Database described = servers[0].describe({}).databases(0);
  auto stream = servers[0].fetch(open_message(described, described.offers(0)));
  for (size_t i = 0; i < 6; ++i) {
    versions_.push_back(with_changes(versions_[1], "u.csv", concat("key,value\nother,", i)));
    move_to(0, versions_.size() - 1);
    servers[0].describe({});
  }
  EXPECT_EQ(servers[0].registry.statuses()[0].earlier_versions, Retention::kMostIdle + 1);
  stream = nullptr;
  servers[0].registry.forget_expired();
  EXPECT_EQ(servers[0].registry.statuses()[0].earlier_versions, Retention::kMostIdle);
}

// Sends each call to the replica that `pick` says, as a load balancer does.
class Balancer final : public Connection {
 public:
  explicit Balancer(std::function<Connection&()> pick) : pick_(std::move(pick)) {}

  v1::DescribeResponse describe(const v1::DescribeRequest& request) override {
    return pick_().describe(request);
  }
  Bytes catalog(const v1::CatalogRequest& request) override { return pick_().catalog(request); }
  std::unique_ptr<Transport> fetch(const v1::Open& open) override { return pick_().fetch(open); }

 private:
  std::function<Connection&()> pick_;
};

TEST_F(Versions, ReplicasThatDifferFailNoLookupEvenIfTheyKeepNothing) {
  use_table({.sorted = true});
  std::array<LocalServer, 2> replicas;
  replicas[0].publish(versions_[1], {"trivial"});
  replicas[1].publish(versions_[5], {"trivial"});
  std::mt19937 random(1);
  size_t calls = 0;
  for (const bool in_turn : {true, false}) {
    Balancer front(
        [&]() -> Connection& { return replicas.at((in_turn ? calls++ : random()) % 2); });
    std::set<std::string> serials;
    for (size_t i = 0; i < 100; ++i, calls += i % 2) {
      serials.insert(get(front, {"serial"}).answers[0].records.at(0).at(1));
    }
    EXPECT_THAT(serials, ElementsAre("1", "5"));
  }
}

TEST_F(Versions, NoNumberOfReplicasInTurnKeepsALookupFromItsVersion) {
  for (const bool is_sorted : {false, true}) {
    use_table({.sorted = is_sorted});
    std::array<LocalServer, 2> replicas;
    replicas[0].publish(versions_[1], {"trivial"});
    replicas[1].publish(versions_[5], {"trivial"});
    for (size_t count = 2; count <= 12; ++count) {
      for (size_t updated = 1; updated < count; ++updated) {
        for (size_t first = 0; first < count; ++first) {
          size_t calls = first;
          Balancer front(
              [&]() -> Connection& { return replicas.at(calls++ % count < updated ? 1 : 0); });
          ASSERT_NO_THROW(get(front, {"serial"}))
              << updated << " of " << count << " from " << first;
        }
      }
    }
  }
}

TEST(KeptVersions, GiveWayInMemoryToTheCurrentOneAndStreamFromDisk) {
  constexpr uint64_t kBytes = 16 * kMiB;
  const auto records = [](uint64_t seed) { return random_bytes(kBytes, seed); };
  std::array parties{LocalServer(plain_cpu(), {}, {.memory = kBytes * 7 / 4}), LocalServer()};
  parties[0].registry.set_retention({hours(1), hours(1)});
  const auto publish = [&](uint32_t party, const SharedDatabase& database) {
    parties.at(party).publish(database, {"goldberg"}, {.party = party + 1, .parties = 2});
  };
  const auto first_record = [&] {
    return std::string(
        text_of(get({borrowed(parties[0]), borrowed(parties[1])}, {"0"}).answers[0].bytes));
  };
  const SharedDatabase old = build_array(records(1), 4096);
  const Folder folder;
  OutputFile output(folder / "next");
  build_database(Input::open(folder.write("in", records(2))), {.record_size = 4096},
                 {output.file()}, std::cerr);
  output.publish(Durability::kKill);
  const auto next = std::make_shared<const Database>(File::open(folder / "next"));
  publish(0, old);
  publish(1, old);
  publish(0, next);
  EXPECT_GT(parties[0].batcher.placement().disk, 0);
  EXPECT_TRUE(first_record() == records(1).substr(0, 4096));
  publish(1, next);
  // Once the current version is all in memory, it no longer needs its file.
  const std::string whole = read_file(folder / "next");
  await([&] {
    std::filesystem::resize_file(folder / "next", 4096);
    try {
      return first_record() == records(2).substr(0, 4096);
    } catch (const Error&) {
      folder.write("next", whole);
      std::this_thread::sleep_for(std::chrono::milliseconds(600));
      return false;
    }
  });
  EXPECT_GT(parties[0].batcher.placement().disk, 0);
}

TEST(OneCopy, TheXorSchemesShareTheSlotsAndEachIsRight) {
  for (const size_t count : {2U, 3U}) {
    LocalParties local;
    local.database = build("t.csv", numbered_csv(30000));
    local.start(count, {"cip"});
    const uint64_t alone = local.servers[0].batcher.placement().ram;
    EXPECT_GE(alone, database_bytes(local.database.manifest()));
    local.start(count, {"chor", "cip", "raid"});
    EXPECT_EQ(local.servers[0].batcher.placement().ram, alone);
    for (const char* scheme : {"chor", "cip", "raid"}) {
      local.options.scheme = scheme;
      EXPECT_THAT(local.expect_right(300).left_out, IsEmpty());
    }
  }
}

TEST(OneCopy, ADeltaAddsOnlyItsOwnSize) {
  LocalServer server;
  const SharedDatabase base = build("t.csv", numbered_csv(30000));
  server.registry.set_retention({hours(1), hours(1)});
  server.publish(base, {"xpir"});
  const uint64_t before = server.batcher.placement().ram;
  server.publish(with_changes(base, "u.csv", "", "key1"), {"xpir"});
  EXPECT_EQ(server.batcher.placement().ram, before);
}

}  // namespace
}  // namespace blindfetch::testing
