// The optimizer: what servers offer, what clients choose, and clients' own parameters.
#include <gtest/gtest.h>

#include "client/core/survey.h"
#include "planner/candidates.h"
#include "tests/schemes/samples.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/local_server.h"

namespace blindfetch::testing {
namespace {

using ::testing::AnyOf;
using ::testing::ElementsAre;

constexpr double kModem = 10e3 / 8;

std::vector<std::string_view> names(const Offering& offering) {
  std::vector<std::string_view> all;
  all.reserve(offering.schemes.size());
  for (const ServerScheme& scheme : offering.schemes) all.push_back(scheme.name);
  return all;
}

// Among what a server offers by default.
std::string choice(uint64_t slots, uint64_t slot_size, const CostModel& cost_model,
                   size_t lookups = 1) {
  v1::Database database;
  *database.mutable_manifest() = shaped(slots, slot_size);
  const Offering offering = choose_offering({}, database.manifest(), {64 * kGiB});
  std::vector<Candidate> options;
  options.reserve(offering.schemes.size());
  for (const ServerScheme& scheme : offering.schemes) {
    options.emplace_back(database, scheme.offer(database.manifest(), offering.options),
                         ThreatModel(), lookups);
  }
  return best_candidate(options, cost_model).offer.scheme();
}

TEST(Optimizer, ChoosesAsThePaperDoes) {
  EXPECT_EQ(choice(10, 256, {}), "trivial");
  EXPECT_EQ(choice(10, 256, {{kModem, kModem}}), "trivial");
  EXPECT_EQ(choice(2, 64 * kMiB, {}), "trivial");
  EXPECT_THAT(choice(256, 384, {{kModem, kModem}}), AnyOf("paillier", "dj"));
  EXPECT_EQ(choice(4096, 256, {}), "lwe");
  EXPECT_EQ(choice(1024, 256, {{5e9, 5e9}}), "trivial");
  EXPECT_EQ(choice(4096, 256, {}, 1000), "trivial");
  EXPECT_EQ(choice(1 << 22, 256, {}), "lwe");
  EXPECT_EQ(choice(1000, 4 * kMiB, {}), "lwe");  // xpir would be faster, in four times the memory
}

TEST(Optimizer, EachObjectiveHasItsOwnMeasure) {
  const Forecast times{1, 2, 3, 4, 5};
  EXPECT_EQ(CostModel().score(times), 2 + 5);
  EXPECT_EQ(CostModel{.objective = Objective::kResources}.score(times), 15);
  // A cloud charges for bytes however fast they go.
  EXPECT_EQ(choice(1024, 256, {{5e9, 5e9}, Objective::kCost}), "lwe");
}

TEST(Optimizer, AServerOffersWhatItsMemoryHolds) {
  const v1::Manifest wide = shaped(1000, 4 * kMiB);
  EXPECT_THAT(names(choose_offering({}, wide, {64 * kGiB})), ElementsAre("lwe", "trivial"));
  const Offering short_of_memory = choose_offering({}, wide, {256 * kMiB});
  EXPECT_TRUE(short_of_memory.options.dynamic || names(short_of_memory)[0] == "lwe");
  EXPECT_THAT(names(choose_offering({}, shaped(10, 256), {kGiB})), ElementsAre("lwe", "trivial"));
  EXPECT_THAT(names(choose_offering({}, shaped(10, 256), {kGiB}, 1)), ElementsAre("trivial"));
}

TEST(Optimizer, OneOfManyDatabasesKeepsLweInNarrowerRows) {
  EXPECT_EQ(names(choose_offering({.databases = 50}, shaped(1 << 18, 256), {64 * kGiB}))[0], "lwe");
}

TEST(Optimizer, WhatIsPreparedByDefaultIsInProportionToTheData) {
  for (const uint64_t slot_size : {uint64_t{256}, 200 * kKiB, 4 * kMiB}) {
    for (const uint64_t bytes : {8 * kMiB, 200 * kMiB, 4 * kGiB}) {
      for (const size_t partitions : {0U, 100U}) {
        v1::Database database;
        *database.mutable_manifest() = shaped(bytes / slot_size, slot_size);
        const Offering offering = choose_offering({}, database.manifest(), {64 * kGiB}, partitions);
        database.set_dynamic(offering.options.dynamic);
        uint64_t resident = 0;
        for (const ServerScheme& scheme : offering.schemes) {
          const Candidate candidate(database, scheme.offer(database.manifest(), offering.options),
                                    {}, 1);
          resident += candidate.is_dynamic ? 0 : candidate.estimate.resident_bytes;
        }
        EXPECT_LE(resident, (bytes / 3 * 5) + (partitions == 0 ? 48 * kMiB : 0))
            << slot_size << ' ' << bytes;
      }
    }
  }
}

TEST(Optimizer, ParametersFollowTheLink) {
  const v1::Manifest manifest = shaped(1 << 18, 256);
  for (const char* name : {"lwe", "xpir", "fold"}) {
    const auto traffic = [&](const Link& link) {
      const SchemeOptions options{.cost_model = std::make_shared<const CostModel>(CostModel{link})};
      return open_offer(manifest, server_scheme_named(name).offer(manifest, options))
          ->schedule(1)
          .traffic();
    };
    const Traffic slow_up = traffic({1e4, 1e8});
    const Traffic slow_down = traffic({1e8, 1e4});
    if (name == std::string("lwe")) {
      EXPECT_EQ(slow_up, slow_down);
      EXPECT_LT(slow_up.total(), traffic({1e9, 1e9}).total());
    } else {
      EXPECT_TRUE(slow_up.up < slow_down.up && slow_down.down < slow_up.down) << name;
    }
  }
}

TEST(Optimizer, ADynamicShapeIsNotChargedForMemory) {
  const auto offer = [](uint64_t memory) {
    const auto cost_model = std::make_shared<const CostModel>(CostModel{.memory = memory});
    return server_scheme_named("xpir").offer(shaped(1 << 22, 1024),
                                             {.dynamic = true, .cost_model = cost_model});
  };
  EXPECT_EQ(offer(16 * kMiB).parameters(), offer(kGiB << 10U).parameters());
}

TEST(Optimizer, RatesAndSpeedsAreChecked) {
  for (const char* text : {"8000000", "8Mbit", "8 mbit/s", "8Mbps", "1MB/s", "0.008G", "8000k"}) {
    EXPECT_DOUBLE_EQ(parse_rate(text, "--up"), 1e6) << text;
  }
  for (const char* text : {"", "fast", "0", "-5Mbit", "nan", "inf", "5MiB", "1e99"}) {
    EXPECT_THAT([&] { parse_rate(text, "--up"); }, fails(ErrorKind::kInput, "--up")) << text;
  }
  v1::Speeds hostile = Calibration::reference().message();
  for (const double value : {std::nan(""), -1.0, 0.0, 1e300}) {
    (*hostile.mutable_seconds_per_unit())["word_scan"] = value;
    EXPECT_EQ(Calibration::from(hostile).each[Unit::kWordScan],
              Calibration::reference().each[Unit::kWordScan]);
  }
}

// Its probes take the time that they would on a link.
class Linked final : public Connection {
 public:
  Linked(LocalServer& server, const Link& link) : server_(server), link_(link) {}

  std::optional<double> probe(size_t up, size_t down) override {
    probed += up + down;
    return 0.05 + (static_cast<double>(up) / link_.up) + (static_cast<double>(down) / link_.down);
  }
  v1::DescribeResponse describe(const v1::DescribeRequest& request) override {
    return server_.describe(request);
  }
  Bytes catalog(const v1::CatalogRequest& request) override { return server_.catalog(request); }
  std::unique_ptr<Transport> fetch(const v1::Open& open) override { return server_.fetch(open); }

  size_t probed = 0;

 private:
  LocalServer& server_;
  Link link_;
};

TEST(Optimizer, TheLinkIsMeasuredOnlyWhereItMatters) {
  LocalServer server;
  Linked uneven(server, {kModem, 1e6});
  LocalDriver driver({borrowed(uneven)});
  Link measured;
  EXPECT_FALSE(
      survey_servers(driver, {}, [&](size_t, const ServerSurvey& one) { measured = one.link; }));
  EXPECT_NEAR(measured.up / kModem, 1, 0.01);
  EXPECT_NEAR(measured.down / 1e6, 1, 0.01);

  const Sample sample = array_sample(random_bytes(size_t{256} * 376), 376, {200});
  server.registry.publish("test", sample.database, {});
  Linked slow(server, {kModem, kModem});
  const Fetched fetched = get({borrowed(slow)}, sample.keys);
  EXPECT_EQ(fetched.stats.scheme, "lwe");
  EXPECT_EQ(fetched.answers[0].bytes, sample.answers[0].bytes);
  EXPECT_EQ(std::exchange(slow.probed, 0), 2 * kKiB);
  EXPECT_EQ(get({borrowed(slow)}, sample.keys, {.preferences = {1e9, 1e9}}).stats.scheme,
            "trivial");
  server.registry.publish("test", build_array("tiny", 1), {});
  EXPECT_EQ(get({borrowed(slow)}, {"0"}).stats.scheme, "trivial");
  EXPECT_EQ(slow.probed, 0);
}

class OwnParameters : public ::testing::Test {
 protected:
  void allow(uint64_t memory, double seconds) {
    OfferPolicy policy{named_schemes({"xpir"}, {}), {}};
    v1::ClientLimits limits;
    limits.set_memory_bytes(memory);
    limits.set_seconds(seconds);
    policy.client_limits = limits;
    server_.registry.publish("test", sample_.database, policy);
  }

  Fetched over(const Link& link) {
    return get(server_, sample_.keys, {.preferences = {link.up, link.down}});
  }

  Sample sample_ = array_sample(random_bytes(size_t{20000} * 248), 248, {19999});
  LocalServer server_;
};

TEST_F(OwnParameters, SuitTheClientsLinkAndLeaveNothingBehind) {
  allow(256 * kMiB, 10);
  const Placement before = server_.batcher.placement();
  const Fetched slow_up = over({1e4, 1e8});
  const Fetched slow_down = over({1e8, 1e4});
  EXPECT_EQ(slow_up.answers[0].bytes, sample_.answers[0].bytes);
  EXPECT_EQ(slow_down.answers[0].bytes, sample_.answers[0].bytes);
  EXPECT_LT(4 * slow_up.stats.traffic.up, slow_down.stats.traffic.up);
  EXPECT_EQ(server_.batcher.placement().ram, before.ram);

  allow(256 * kMiB, 0.001);
  EXPECT_EQ(over({1e4, 1e8}).stats.traffic, over({1e8, 1e4}).stats.traffic);
}

TEST_F(OwnParameters, AreHeldToTheOperatorsLimits) {
  allow(256 * kMiB, 10);
  const std::vector<Candidate> own =
      own_candidates(server_.describe({}).databases(0), {}, "", 128, 1);
  ASSERT_EQ(own.size(), 1);
  const auto open = [&] { return server_.fetch(own[0].open); };
  const uint64_t needed = own[0].estimate.working_bytes;
  allow(needed, 10);
  {
    const auto first = open();
    EXPECT_THAT(open, fails(ErrorKind::kUnavailable, "queue is full"));
  }
  open();
  allow(needed - 1, 10);
  EXPECT_THAT(open, fails(ErrorKind::kStale, "past the server's limits"));
  allow(needed, 1e-6);
  EXPECT_THAT(open, fails(ErrorKind::kStale, "past the server's limits"));
  v1::Open garbage = own[0].open;
  garbage.mutable_offer()->set_parameters("garbage");
  EXPECT_THAT([&] { server_.fetch(garbage); }, fails(ErrorKind::kInput, "malformed"));
  server_.publish(sample_.database, {"xpir"});
  EXPECT_THAT(open, fails(ErrorKind::kStale, "takes no client's parameters"));
}

}  // namespace
}  // namespace blindfetch::testing
