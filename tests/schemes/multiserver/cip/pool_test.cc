// A party's pool of precomputed shares, as its clients meet it.
#include <gtest/gtest.h>

#include <set>

#include "schemes/api/scheme_client.h"
#include "schemes/multiserver/cip/params.h"
#include "tests/support/errors.h"
#include "tests/support/local_parties.h"

namespace blindfetch::testing {
namespace {

class Pool : public ::testing::Test, protected LocalParties {
 protected:
  struct Taken {
    std::unique_ptr<Transport> stream;
    std::string seeds;
  };

  Pool() { database = build_array(records_, 1000); }

  void start(size_t batch) {
    LocalParties::start(2, {"cip"}, {.given = {{cip::kPoolOption, batch}}});
    wait_for_refills();
  }

  PoolStatus status() const { return servers[0].registry.pools()[0]; }
  void wait_for_refills() const {
    for (const LocalServer& server : servers)
      await([&] { return !server.registry.pools()[0].refilling; });
  }

  static Bytes count_of(uint32_t count) {
    Bytes message;
    append_le(message, count);
    return message;
  }

  std::unique_ptr<Transport> open() {
    const v1::Database described = servers[0].describe({}).databases(0);
    return servers[0].fetch(open_message(described, described.offers(0)));
  }

  Taken take(uint32_t count) {
    Taken taken{open()};
    taken.stream->send(cip::kSeeds, count_of(count));
    taken.seeds = taken.stream->receive(cip::kSeeds);
    EXPECT_EQ(taken.seeds.size(), count * chunks::kSeedBytes);
    return taken;
  }

  // Returns how many queries the first party computed: one a look-up, or two without a share.
  uint64_t look_up(size_t count) {
    const auto computed = [&] {
      uint64_t total = 0;
      for (const auto& [size, cycles] : servers[0].batcher.batch_sizes()) total += size * cycles;
      return total;
    };
    const uint64_t before = computed();
    std::vector<std::string> keys(count);
    for (size_t i = 0; i < count; ++i) keys[i] = std::to_string(i * 5);
    const Fetched fetched = get(connections, keys, options);
    for (size_t i = 0; i < count; ++i) {
      EXPECT_TRUE(text_of(fetched.answers[i].bytes) ==
                  std::string_view(records_).substr(i * 5000, 1000));
    }
    return computed() - before;
  }

  std::string records_ = random_bytes(size_t{500} * 1000);
};

TEST_F(Pool, RefillsInOneBatchOnceItIsHalfEmpty) {
  start(40);
  EXPECT_EQ(status().ready, 40);
  EXPECT_EQ(look_up(19), 19);
  EXPECT_EQ(status().ready, 21);
  EXPECT_EQ(look_up(1), 1);
  wait_for_refills();
  EXPECT_EQ(status().ready, 60);
}

TEST_F(Pool, QueriesWithoutAPrecomputedShareAreSlowerAndRight) {
  start(0);
  EXPECT_EQ(look_up(64), 128);
  start(10);
  EXPECT_EQ(look_up(20), 5 + (2 * 15));
}

TEST_F(Pool, NoSeedIsGivenTwiceEvenToClientsThatHangUp) {
  start(8);
  std::set<std::string> seeds;
  for (size_t i = 0; i < 200; ++i) {
    const std::string some = take(3).seeds;
    for (size_t j = 0; j < 3; ++j)
      seeds.insert(some.substr(j * chunks::kSeedBytes, chunks::kSeedBytes));
    if (i % 3 == 0) wait_for_refills();
    if (i == 100) start(8);
  }
  EXPECT_EQ(seeds.size(), 600);
}

TEST_F(Pool, ClientsThatSitOnSeedsLeaveSharesForOthers) {
  start(64);
  std::vector<Taken> idlers;
  {
    const Batcher::DeviceLock no_refills = servers[0].batcher.lock_devices();
    while (idlers.size() < 10) idlers.push_back(take(128));
    EXPECT_EQ(status().ready, 32 - 9);
  }
  EXPECT_EQ(look_up(1), 1);
  for (size_t i = 0; i < 20; ++i) {
    wait_for_refills();
    idlers.push_back(take(128));
  }
  wait_for_refills();
  EXPECT_EQ(look_up(10), 10);
}

TEST_F(Pool, ASeedOutlastsItsSum) {
  start(8);
  std::vector<Taken> idlers;
  servers[1].before_read = [&] {
    if (!idlers.empty()) return;
    await([&] { return status().ready < 8; });
    while (idlers.size() < 5) {
      idlers.push_back(take(4));
      wait_for_refills();
    }
  };
  EXPECT_EQ(look_up(1), 2);
}

TEST_F(Pool, ItDiesWithItsVersionAndIsNeverCached) {
  const Folder cache;
  start(8);
  servers[0].cache_folder = cache / "";
  records_ = random_bytes(records_.size(), 9);
  for (uint32_t party = 1; party <= 2; ++party) {
    servers[party - 1].publish(build_array(records_, 1000), {"cip"},
                               {.party = party, .parties = 2, .given = {{cip::kPoolOption, 8}}});
  }
  wait_for_refills();
  EXPECT_EQ(look_up(3), 3);
  EXPECT_TRUE(std::filesystem::is_empty(servers[0].cache_folder));
}

TEST_F(Pool, ItFillsFromDiskWithinABudget) {
  const std::string records = random_bytes(40 * kMiB);
  LocalServer server(plain_cpu(), {}, {.memory = 16 * kMiB});
  server.publish(build_array(records, 4096), {"cip"}, {.given = {{cip::kPoolOption, 100}}});
  await([&] { return server.registry.pools()[0].ready == 100; });
  EXPECT_GT(server.batcher.placement().disk, 24 * kMiB);
  EXPECT_TRUE(text_of(get(server, {"9000"}).answers[0].bytes) ==
              std::string_view(records).substr(size_t{9000} * 4096, 4096));
  EXPECT_EQ(server.registry.pools()[0].ready, 99);
  EXPECT_THAT(
      [&] {
        server.publish(build_array(records, 4096), {"cip"}, {.given = {{cip::kPoolOption, 5000}}});
      },
      fails(ErrorKind::kUnavailable, "raise --memory"));
}

// A tile is then a fifth of the budget, and a query with no precomputed share takes two scans.
TEST_F(Pool, ScansThatDoNotFitTogetherRunOneAtATime) {
  constexpr size_t kRecord = 122880;
  const std::string records = random_bytes(400 * kRecord);
  for (const size_t batch : {0U, 2U}) {
    LocalServer server(plain_cpu(), {}, {.memory = 21 * kMiB});
    server.publish(build_array(records, kRecord), {"cip"}, {.given = {{cip::kPoolOption, batch}}});
    for (size_t first = 0; first < 400; first += 131) {
      const Fetched fetched = get(server, {concat(first), "1", "2", "3", "4", "5"});
      EXPECT_TRUE(text_of(fetched.answers[0].bytes) ==
                  std::string_view(records).substr(first * kRecord, kRecord));
    }
  }
}

TEST_F(Pool, AStreamAsksOnceForFewSeedsAndUsesNoMore) {
  start(8);
  for (const Bytes& message : {count_of(0), count_of(129), Bytes(3, 1)}) {
    EXPECT_THAT([&] { open()->send(cip::kSeeds, message); },
                fails(ErrorKind::kInput, "1 to 128 seeds"));
  }
  EXPECT_THAT([&] { take(1).stream->send(cip::kSeeds, count_of(1)); },
              fails(ErrorKind::kInput, "asks once"));
  const v1::Database described = servers[0].describe({}).databases(0);
  const auto params =
      chunks::Params::parse(cip::kVariant, described.manifest(), described.offers(0).parameters());
  EXPECT_THAT([&] { take(1).stream->send({0, v1::KIND_QUERY}, Bytes(2 * params.query_bytes())); },
              fails(ErrorKind::kInput, "too few left"));
}

TEST_F(Pool, NoQueryIsSentUntilEveryPartyHasGivenItsSeeds) {
  start(8);
  servers[0].on_request = [](const v1::Frame& frame) { EXPECT_EQ(frame.kind(), v1::KIND_SEEDS); };
  fail_streams(1);
  EXPECT_THAT([&] { look_up(1); }, fails(ErrorKind::kUnavailable, "gone"));
}

}  // namespace
}  // namespace blindfetch::testing
