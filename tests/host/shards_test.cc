// One server over three ranks.
#include <gtest/gtest.h>

#include "host/shards/follower.h"
#include "host/shards/leader.h"
#include "schemes/api/scheme_client.h"
#include "schemes/lwe/choose.h"
#include "schemes/multiserver/cip/params.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/local_ranks.h"
#include "tests/support/local_server.h"

namespace blindfetch::testing {
namespace {

using namespace std::chrono_literals;

constexpr size_t kRanks = 3;
constexpr size_t kRecordBytes = 40000;

class Sharded : public ::testing::Test {
 protected:
  using Prepare = std::function<void(size_t rank, Batcher& batcher)>;

  void start(size_t most_missed = 100000) {
    const Watchdog watchdog{[this](const Error& cause) { lost_.note(cause.what()); }, 40ms,
                            most_missed};
    for (size_t rank = 1; rank < kRanks; ++rank) {
      others_.emplace_back([this, rank, watchdog] {
        Follower follower(ranks_[rank], watchdog);
        Batcher batcher(plain_cpu(), {}, {}, &follower);
        batchers_[rank] = &batcher;
        follower.follow(
            batcher, [&](const auto&, const auto& number) { prepare_as(rank, batcher, number); },
            [] {});
      });
    }
    leader_ = std::make_unique<Leader>(ranks_[0], watchdog);
    server_ = std::make_unique<LocalServer>(plain_cpu(), HostEvents(), HostLimits(), leader_.get());
    leader_->start();
  }

  void TearDown() override {
    server_ = nullptr;
    leader_->finish();
    others_.clear();
  }

  static OfferPolicy policy(const std::string& scheme, size_t rank = 0, uint32_t party = 1) {
    OfferPolicy policy{{server_scheme_named(scheme)},
                       {.may_precompute = rank == 0, .given = {{cip::kPoolOption, 4}}}};
    if (policy.schemes[0].numbered_parties) {
      policy.options.party = party;
      policy.options.parties = 2;
    }
    return policy;
  }

  // `others` is what the other ranks do in its place.
  void publish(const SharedDatabase& database, const std::string& scheme, Prepare others = {}) {
    if (!others) {
      others = [=](size_t rank, Batcher& batcher) {
        DatabaseRegistry(batcher).publish("test", database, policy(scheme, rank));
      };
    }
    preparations_.at(published_) = std::move(others);
    leader_->prepare("test", concat(published_++),
                     [&] { server_->registry.publish("test", database, policy(scheme)); });
  }

  void prepare_as(size_t rank, Batcher& batcher, const std::string& number) {
    preparations_.at(std::stoul(number))(rank, batcher);
  }

  void expect_record(size_t index, const Connections& parties = {}) {
    const Fetched fetched =
        get(parties.empty() ? Connections{borrowed(*server_)} : parties, {concat(index), "0"},
            {.least_cover_bytes = 0, .needs_party_numbers = false});
    EXPECT_TRUE(text_of(fetched.answers[0].bytes) ==
                std::string_view(records_).substr(index * kRecordBytes, kRecordBytes));
  }

  Batcher& batcher(size_t rank) const { return *batchers_.at(rank); }

  std::string records_ = random_bytes(60 * kRecordBytes);
  SharedDatabase database_ = build_array(records_, kRecordBytes);
  std::array<Prepare, 16> preparations_;
  size_t published_ = 0;
  Tap lost_;
  LocalRanks ranks_{kRanks};
  std::array<std::atomic<Batcher*>, kRanks> batchers_{};
  std::vector<std::jthread> others_;
  std::unique_ptr<Leader> leader_;
  std::unique_ptr<LocalServer> server_;
};

TEST_F(Sharded, EachRankRunsItsOwnLevelsAndRankZeroTheRest) {
  start();
  const SharedDatabase database = build_array(records_.substr(0, 20 * 2040), 2040);
  const OfferPolicy levels{
      {server_scheme_named("lwe")},
      {.given = {{lwe::kColumnsOption, 8 * lwe::kDegree}, {lwe::kLevelsOption, 2}}}};
  preparations_[0] = [=](size_t /*rank*/, Batcher& batcher) {
    DatabaseRegistry(batcher).publish("test", database, levels);
  };
  leader_->prepare("test", "0", [&] { server_->registry.publish("test", database, levels); });
  for (const int hidden : {0, 1}) {
    server_->on_describe = [hidden](v1::DescribeResponse& description) {
      description.mutable_databases(0)->mutable_offers()->DeleteSubrange(hidden, 1);
    };
    const Fetched fetched = get(*server_, {"0", "3", "12", "15", "19"});
    size_t next = 0;
    for (const size_t index : {0U, 3U, 12U, 15U, 19U}) {
      EXPECT_TRUE(text_of(fetched.answers[next++].bytes) == records_.substr(index * 2040, 2040));
    }
  }
  EXPECT_TRUE(batcher(1).busy_seconds() > 0 && batcher(2).busy_seconds() > 0);
}

TEST_F(Sharded, EverySchemeOfTheSchedulerHasEveryRankAnswer) {
  start();
  size_t scanning = 0;
  for (const ServerScheme& scheme : server_schemes()) {
    const std::string name(scheme.name);

    SCOPED_TRACE(name);
    if (find_client_scheme(name)->must_be_named) continue;  // too slow at this size
    publish(database_, name);
    const std::array before{batcher(1).busy_seconds(), batcher(2).busy_seconds()};
    const double own_before = server_->batcher.busy_seconds();
    LocalServer second;
    Connections parties{borrowed(*server_)};
    if (scheme.several_parties) {
      second.registry.publish("test", database_, policy(name, 0, 2));
      parties.push_back(borrowed(second));
    }
    expect_record(59, parties);
    if (server_->batcher.busy_seconds() == own_before) continue;  // it reads the file, with no scan
    ++scanning;
    EXPECT_GT(batcher(1).busy_seconds(), before[0]);
    EXPECT_GT(batcher(2).busy_seconds(), before[1]);
  }
  EXPECT_GE(scanning, 9);
}

TEST_F(Sharded, ADatabaseWithOneStripeNeedsOnlyOneRank) {
  start();
  publish(build("t.csv", "k,v\na,b\n"), "lwe");
  EXPECT_EQ(get(*server_, {"a"}).answers[0].records[0][1], "b");
  EXPECT_EQ(batcher(2).placement().ram, 0);
}

TEST_F(Sharded, TheOthersKeepAVersionForAsLongAsAStreamHasIt) {
  start();
  const SharedDatabase old = build_array(random_bytes(60 * kRecordBytes, 2), kRecordBytes);
  publish(old, "lwe");
  const uint64_t one = batcher(1).placement().ram;
  const v1::Database described = server_->describe({}).databases(0);
  auto stream = server_->registry.open(open_message(described, described.offers(0)));
  publish(database_, "lwe");
  expect_record(7);
  EXPECT_EQ(batcher(1).placement().ram, 2 * one);
  stream = nullptr;
  await([&] { return batcher(1).placement().ram == one; });
  await([&] { return server_->batcher.placement().ram > 2 * one; });
}

TEST_F(Sharded, ARankThatFailsOrDiffersLeavesTheOldVersionServing) {
  start();
  publish(database_, "lwe");
  const SharedDatabase next = build_array(random_bytes(30 * kRecordBytes, 2), kRecordBytes);
  const auto publish_but_for_rank_two = [&](const std::function<void(Batcher&)>& odd) {
    publish(next, "lwe", [=](size_t rank, Batcher& batcher) {
      if (rank == 2) odd(batcher);
      if (rank != 2) DatabaseRegistry(batcher).publish("test", next, policy("lwe"));
    });
  };
  const auto full = [](Batcher&) { fail(ErrorKind::kUnavailable, "the disk is full"); };
  EXPECT_THAT([&] { publish_but_for_rank_two(full); },
              fails(ErrorKind::kUnavailable, "rank 2: the disk is full"));
  const auto other = [next](Batcher& batcher) {
    DatabaseRegistry(batcher).publish("test", next, policy("xpir"));
  };
  EXPECT_THAT([&] { publish_but_for_rank_two(other); },
              fails(ErrorKind::kInput, "rank 2 would serve other"));
  EXPECT_THAT([&] { publish_but_for_rank_two([](Batcher&) {}); },
              fails(ErrorKind::kInput, "rank 2 would serve other"));
  expect_record(30);
  publish(database_, "xpir");
  expect_record(31);
}

TEST_F(Sharded, AQueryWhoseClientHasGoneIsWithdrawnFromEveryRank) {
  start();
  publish(database_, "xpir");
  {
    const auto hold = batcher(1).lock_devices();
    server_->before_read = [&] {
      await([&] { return batcher(1).queued_stripes() > 0; });
      fail(ErrorKind::kUnavailable, "gone");
    };
    EXPECT_THAT([&] { get(*server_, {"1"}); }, fails(ErrorKind::kUnavailable, "gone"));
    std::this_thread::sleep_for(1s);
  }
  await([&] { return batcher(1).queued_stripes() == 0; });
  EXPECT_EQ(batcher(1).busy_seconds(), 0);
  server_->before_read = nullptr;
  expect_record(2);
}

TEST_F(Sharded, ASilentRankIsReportedByThoseThatItTalksTo) {
  start(50);
  publish(database_, "lwe");
  EXPECT_THAT(lost_.take_transcript(), ::testing::IsEmpty());
  for (const size_t rank : {2, 0}) {
    ranks_.silence(rank);
    std::vector<std::string> lost;
    await([&] { return !(lost = lost_.take_transcript()).empty(); });
    EXPECT_EQ(lost[0], concat("rank ", rank, " has stopped answering"));
  }
}

}  // namespace
}  // namespace blindfetch::testing
