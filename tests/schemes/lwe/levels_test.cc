// Revision 2 of `lwe`: windows and overlaps, their stripes, and revision 1 beside them.
#include <gtest/gtest.h>

#include <future>
#include <set>

#include "base/text.h"
#include "kernels/cpu/cpu_device.h"
#include "schemes/lwe/choose.h"
#include "schemes/lwe/matrix.h"
#include "schemes/lwe/query.h"
#include "tests/schemes/samples.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/local_server.h"

namespace blindfetch::lwe {
namespace {

using namespace blindfetch::testing;

TEST(LweLevels, EveryLookupLiesWithinItsWindow) {
  for (uint64_t groups = 1; groups <= 70; ++groups) {
    for (uint64_t span = 1; span <= std::min<uint64_t>(groups, 5); ++span) {
      const Levels levels(groups, span);
      EXPECT_EQ(levels.groups_after(levels.most()), span);
      for (size_t count = 0; count <= levels.most(); ++count) {
        for (uint64_t group = 0; group < groups; ++group) {
          const uint64_t first = levels.path_to(group, count).first_group;
          const uint64_t end = first + levels.groups_after(count);
          ASSERT_TRUE(first <= group && std::min(group + span, groups) <= end && end <= groups)
              << groups << ' ' << span << ' ' << count << ' ' << group;
        }
      }
    }
  }
}

TEST(LweLevels, StripesCoverARowOfRevision1AndLeaveNoDeviceIdle) {
  for (const uint64_t bytes : {kGiB, 4 * kGiB, 32 * kGiB}) {
    v1::Manifest manifest = shaped(bytes / 1000, 1000);
    manifest.set_slots_per_lookup(3);
    const Params params = choose_params(manifest);
    for (size_t devices = 1; devices <= 8; ++devices) {
      const Striping striping(params, kStripeOutputBytes / 4, devices);
      EXPECT_GE(striping.stripes.size(), std::min(devices, size_t{1} << params.shape().levels));
      uint64_t next = 0;
      const std::vector<uint64_t> own = striping.own_columns(params.shape().columns);
      for (size_t i = 0; i < own.size(); next += own[i++]) {
        EXPECT_EQ(striping.stripes[i].first_column, next);
        EXPECT_TRUE(own[i] > 0 && own[i] <= striping.stripes[i].columns);
      }
      EXPECT_EQ(next, params.shape().columns);
    }
  }
}

TEST(LweLevels, TheClientCountsTheirNoise) {
  const v1::Manifest manifest = shaped(uint64_t{256} * 60000, kDegree);
  const uint32_t bits = Params(manifest, {256 * kDegree}).shape().query_bits;
  EXPECT_NO_THROW(
      Params::parse(manifest, Params(manifest, {256 * kDegree, 0, 1, bits}).serialize()));
  EXPECT_THAT(
      [&] { Params::parse(manifest, Params(manifest, {256 * kDegree, 0, 8, bits}).serialize()); },
      fails(ErrorKind::kVerification, "may not decode"));
}

DeviceChoice some_cpus(size_t count) {
  const DeviceFactory cpu = [] { return make_cpu_device(1); };
  return {cpu, nullptr, std::vector(count - 1, cpu)};
}

void forget_revision_2(v1::DescribeResponse& description) {
  description.mutable_databases(0)->mutable_offers(0)->set_revision(99);
}

// The rows of a table, whose look-ups start everywhere in a row and cross its groups and its end.
class LweRevisions : public ::testing::TestWithParam<size_t> {
 protected:
  static constexpr size_t kKeys = 2000;

  void SetUp() override {
    ASSERT_GT(database_->manifest().slots_per_lookup(), 1);
    server_.publish(database_, {"lwe"},
                    {.given = {{kColumnsOption, 6 * kDegree}, {kLevelsOption, 2}}});
  }

  // Returns the traffic of asking for every `step`th key.
  Traffic expect_keys(size_t step) {
    std::vector<std::string> keys;
    for (size_t i = 0; i < kKeys; i += step) keys.push_back(concat("key", i));
    const Fetched fetched = get(server_, keys);
    for (size_t i = 0; i < keys.size(); ++i) {
      EXPECT_EQ(fetched.answers[i].records,
                (std::vector<Record>{{keys[i], concat("value", i * step)}}));
    }
    return fetched.stats.traffic;
  }

  SharedDatabase database_ = build("t.csv", numbered_csv(kKeys), {.slot_size = 300});
  LocalServer server_{some_cpus(GetParam())};
};

TEST_P(LweRevisions, BothAreAnsweredFromOneMatrixAndShareScans) {
  const v1::Database described = server_.describe({}).databases(0);
  ASSERT_EQ(described.offers_size(), 2);
  EXPECT_EQ(described.offers(1).revision(), 1);
  const Params params = Params::parse(described.manifest(), described.offers(0).parameters());
  const Params plain = Params::parse(described.manifest(), described.offers(1).parameters());
  EXPECT_EQ(params.rows_per_lookup(), 1);
  EXPECT_EQ(plain.rows_per_lookup(), 2);
  if (GetParam() == 1) {
    EXPECT_LT(server_.batcher.placement().ram, params.resident_bytes() + kMiB);
  }

  // Each client is shown only one of the offers.
  server_.on_describe = [turn = std::make_shared<std::atomic<int>>()](auto& description) {
    description.mutable_databases(0)->mutable_offers()->DeleteSubrange(++*turn % 2, 1);
  };
  std::future<Traffic> other = std::async(std::launch::async, [&] { return expect_keys(7); });
  const Traffic one = expect_keys(7);
  EXPECT_NE(one, other.get());
}

INSTANTIATE_TEST_SUITE_P(Devices, LweRevisions, ::testing::Values(1, 2, 3));

TEST(LweRevision, TheClientTakesTheOneThatMovesFewerBytes) {
  const Sample sample = every_record(200, 1000);
  LocalServer server;
  server.publish(sample.database, {"lwe"},
                 {.given = {{kColumnsOption, 9 * kDegree}, {kLevelsOption, 1}}});
  const auto traffic = [&](size_t keys) {
    return get(server, {sample.keys.begin(), sample.keys.begin() + static_cast<ptrdiff_t>(keys)})
        .stats.traffic.total();
  };
  const std::array both{traffic(1), traffic(20)};
  server.on_describe = [](auto& description) {
    description.mutable_databases(0)->mutable_offers()->RemoveLast();
  };
  const std::array second{traffic(1), traffic(20)};
  server.on_describe = forget_revision_2;
  const std::array first{traffic(1), traffic(20)};
  EXPECT_LT(second[0], first[0]);
  EXPECT_LT(first[1], second[1]);
  EXPECT_EQ(both, (std::array{second[0], first[1]}));
}

// The bytes and the seed were worked out from the manual of release 0.1.
TEST(LweRevision, TheFirstHasNoNewFieldAndTheSameSeed) {
  v1::Manifest manifest = shaped(uint64_t{1} << 22U, 264);
  manifest.set_slots_per_lookup(2);
  manifest.set_version("v");
  const Params params(manifest, {20 * kDegree, kDegree, 2});
  const Params plain(manifest, params.plain_shape());
  EXPECT_EQ(to_hex(bytes_of(plain.serialize())), "088010120881e0ff0f8180ff0f1880c002201a");
  EXPECT_EQ(to_hex(params.seed()),
            "d059e294f35c0e734f095fdb48bc283d33f7911b329428b2be0026e468e719b3");
}

// With no error term, the secret would follow from a level's keys by linear algebra. Rounding hides
// the error, so it is found in how often a key rounds to its neighbour.
TEST(LweLevels, TheirKeysCarryErrorsAndDifferWithEachQuery) {
  const Params params(shaped(64, kDegree), {64 * kDegree, 0, 6});
  const QueryGenerator maker(params);
  const cpu::PolyArithmetic cpu;
  const RingView view = ring().view();
  size_t moved = 0;
  std::set<Bytes> seen;
  constexpr size_t kQueries = 40;
  for (size_t query = 0; query < kQueries; ++query) {
    Bytes message;
    QuerySecret secret = maker.ask(std::array<uint64_t, 1>{}, 0, message);
    std::vector<uint32_t> exact = level_polynomials(params, kPolyWords);
    const Polys products = Polys::list(exact.data(), 12, kPolyWords);
    cpu.multiply(view, products, products, {secret.factor.data()}, Output::kAssign);
    cpu.inverse_ntt(view, products);
    for (size_t level = 0; level < 6; ++level) {
      const uint8_t* key = &message[message.size() - ((6 - level) * kLevelBytes)];
      EXPECT_TRUE(seen.emplace(key, key + kLevelBytes).second);
      const RoundedFormat format = kLevelKeys[0];
      std::vector<uint32_t> low(kDegree);
      cpu.unpack(format.low(1), {low.data(), 0}, {key + RoundedFormat::high_bytes(), 0});
      const uint32_t* residues = products.at(0, 2 * level);
      for (size_t i = 0; i < kDegree; ++i) {
        const uint64_t rounded =
            (view.pair.compose(residues[i], residues[kDegree + i]) + 4096) >> 13U;
        moved += rounded % 4096 == low[i] >> 13U ? 0 : 1;
      }
    }
  }
  // An error moves it by a step once in 8192 / E|e| times.
  const double expected = kQueries * 6 * kDegree * 0.8 * kErrorDeviation / 8192;
  EXPECT_NEAR(static_cast<double>(moved), expected, 6 * std::sqrt(expected));
}

}  // namespace
}  // namespace blindfetch::lwe
