// What shares show, which liars can be found, and the shapes that a client accepts.
#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "blindfetch/v1/goldberg.pb.h"
#include "schemes/multiserver/goldberg/liars.h"
#include "schemes/multiserver/goldberg/params.h"
#include "schemes/multiserver/goldberg/shares.h"
#include "schemes/multiserver/rows/shape.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/local_server.h"

namespace blindfetch::testing {
namespace {

using Element = Field::Element;
using goldberg::Params;

class OverField : public ::testing::TestWithParam<const char*> {
 protected:
  // Reduced.
  Bytes random_vector(size_t bytes) {
    Bytes vector(bytes);
    field_.multiply_add(vector, bytes_of(random_bytes(bytes, random_())), 1);
    return vector;
  }

  // The values of random polynomials at the points 1 to `count`.
  void make_replies(size_t count, size_t needed, size_t bytes = 64) {
    points_.resize(count);
    std::iota(points_.begin(), points_.end(), 1);
    replies_.assign(count, Bytes(bytes));
    std::vector<Element> powers(count, 1);
    for (size_t degree = 0; degree < needed; ++degree) {
      const Bytes coefficients = random_vector(bytes);
      for (size_t i = 0; i < count; ++i) {
        field_.multiply_add(replies_[i], coefficients, powers[i]);
        powers[i] = field_.multiply(powers[i], points_[i]);
      }
    }
  }

  std::vector<size_t> some_of(size_t count, size_t wanted) {
    std::vector<size_t> all(count);
    std::iota(all.begin(), all.end(), 0);
    std::vector<size_t> chosen;
    std::ranges::sample(all, std::back_inserter(chosen), static_cast<ptrdiff_t>(wanted), random_);
    return chosen;
  }

  std::optional<std::vector<size_t>> liars(size_t needed) const {
    std::vector<ByteSource> sources(replies_.size());
    std::ranges::transform(replies_, sources.begin(), ByteSource::holding);
    return goldberg::find_liars(field_, points_, sources, needed);
  }

  const Field& field_ = *Field::named(GetParam());
  std::mt19937_64 random_{5};  // NOLINT(cert-msc32-c,cert-msc51-cpp): a test must repeat
  std::vector<Element> points_;
  std::vector<Bytes> replies_;
};

TEST_P(OverField, AnyLiarsAreFoundUpToHalfTheSpareReplies) {
  for (size_t count = 2; count <= 12; ++count) {
    for (size_t needed = 2; needed <= count; ++needed) {
      for (size_t wrong = 0; wrong <= (count - needed) / 2; ++wrong) {
        // They collude: every error is a multiple of one vector.
        make_replies(count, needed);
        const Bytes error = random_vector(64);
        const std::vector<size_t> chosen = some_of(count, wrong);
        for (const size_t liar : chosen) {
          field_.multiply_add(replies_[liar], error, static_cast<Element>(1 + (random_() % 3)));
        }
        ASSERT_EQ(liars(needed), chosen) << count << ' ' << needed;
      }
    }
  }
}

TEST_P(OverField, IndependentLiarsAreFoundUpToAllSpareRepliesButOne) {
  for (const size_t count : {4U, 5U, 6U, 9U, 12U, 30U}) {
    for (size_t needed = 2; needed < count; needed += 1 + (count / 10)) {
      for (const size_t wrong : {count - needed - 1, count - needed}) {
        make_replies(count, needed, 256);
        const std::vector<size_t> chosen = some_of(count, wrong);
        for (const size_t liar : chosen) replies_[liar] = random_vector(256);
        ASSERT_EQ(liars(needed), wrong < count - needed ? std::optional(chosen) : std::nullopt);
      }
    }
  }
}

TEST_P(OverField, OneWrongBitFarIntoAReplyIsFound) {
  make_replies(6, 2, 200000);
  replies_[0][199996] ^= 1U;
  replies_[3][5] ^= 1U;
  replies_[4][70000] ^= 1U;
  EXPECT_EQ(liars(2), (std::vector<size_t>{0, 3, 4}));
}

TEST_P(OverField, EnoughSharesGiveEachUnitVector) {
  const ThreatModel threat_model{7, 2, 3};
  const Secret<uint32_t> wanted{4, 0, 99, 4, 4, 17};
  const goldberg::Shares shares(field_, threat_model, 100, wanted);
  const std::vector<size_t> parties = some_of(threat_model.parties, threat_model.needed());
  for (const size_t party : parties)
    points_.push_back(goldberg::point_of_party(threat_model, party));
  for (uint32_t i = 0; i < wanted.size(); ++i) {
    const std::vector<Element> weights = field_.lagrange(points_, i % 3);
    Bytes sum(100 * field_.element_bytes());
    for (size_t j = 0; j < parties.size(); ++j) {
      field_.multiply_add(sum, shares.of_party(parties[j], i / 3, 1), weights[j]);
    }
    Bytes unit(sum.size());
    unit[wanted[i] * field_.element_bytes()] = 1;
    EXPECT_EQ(sum, unit);
  }
}

// With a threshold of 2, any two parties' shares of the wanted row are uniform together. The bound
// is 12 deviations from the mean of chi-squared.
TEST_P(OverField, AsManyAsTheThresholdSeeOnlyNoise) {
  constexpr size_t kQueries = 20480;
  for (const size_t ramp : {1U, 2U}) {
    const ThreatModel threat_model{5, 2, ramp};
    const goldberg::Shares shares(field_, threat_model, 1, Secret<uint32_t>(kQueries * ramp));
    for (size_t pair = 0; pair < 25; ++pair) {
      if (pair / 5 >= pair % 5) continue;
      const Secret<uint8_t> first = shares.of_party(pair / 5, 0, kQueries);
      const Secret<uint8_t> second = shares.of_party(pair % 5, 0, kQueries);
      std::vector<double> counts(65536);
      for (size_t i = 0; i < kQueries; ++i) {
        ++counts[(field_.at(first, i) % 256 * 256) + (field_.at(second, i) % 256)];
      }
      const double mean = double{kQueries} / 65536;
      double spread = 0;
      for (const double count : counts) spread += (count - mean) * (count - mean) / mean;
      EXPECT_NEAR(spread, 65535, 12 * std::sqrt(2 * 65535.0)) << pair;
    }
  }
}

TEST_P(OverField, NoTwoQueriesShareTheirRandomness) {
  const auto draw = [&] { return goldberg::Shares(field_, {2, 1, 1}, 64, {3, 3}); };
  const goldberg::Shares shares = draw();
  EXPECT_NE(shares.of_party(1, 0, 1), shares.of_party(1, 1, 1));
  EXPECT_NE(shares.of_party(1, 0, 1), draw().of_party(1, 0, 1));
}

INSTANTIATE_TEST_SUITE_P(Goldberg, OverField, ::testing::Values("gf256", "gf65536", "prime"),
                         [](const auto& test) { return test.param; });

TEST(Goldberg, TheMatrixIsAboutSquare) {
  const Field& field = *Field::named("gf256");
  const Params wide = Params::choose(shaped(32768, 32768), field);
  EXPECT_EQ(wide.rows(), 32768);
  EXPECT_EQ(wide.columns(), 32768);
  const Params narrow = Params::choose(shaped(1U << 22U, 256), field);
  EXPECT_LT(narrow.query_bytes() + narrow.reply_bytes(), 66000);
  EXPECT_LE(Params::choose(shaped(uint64_t{1} << 36U, 256), *Field::named("prime")).rows(),
            1U << 18U);
}

TEST(Goldberg, ParametersPastTheLimitsAreRefused) {
  const auto parse = [](const char* field, uint64_t slots_per_row) {
    return [=] {
      v1::GoldbergParameters message;
      message.set_field(field);
      message.set_slots_per_row(slots_per_row);
      Params::parse(shaped(uint64_t{1} << 30U, 256), message.SerializeAsString());
    };
  };
  EXPECT_NO_THROW(parse("gf256", 1024)());
  EXPECT_THAT(parse("gf2", 1024), fails(ErrorKind::kVerification, "no field"));
  EXPECT_THAT(parse("gf256", 0), fails(ErrorKind::kVerification, "cannot hold"));
  EXPECT_THAT(parse("gf256", UINT64_MAX), fails(ErrorKind::kVerification, "cannot hold"));
  EXPECT_THAT(parse("gf256", 1), fails(ErrorKind::kVerification, "limits"));
  EXPECT_THAT(parse("gf256", 1U << 30U), fails(ErrorKind::kVerification, "limits"));
  EXPECT_THAT(parse("prime", 1024), fails(ErrorKind::kVerification, "limits"));
}

TEST(Goldberg, TheLimitCountsEveryRandomShare) {
  const v1::Manifest manifest = shaped(uint64_t{1} << 26U, 256);
  const v1::Offer offer =
      server_scheme_named("goldberg").offer(manifest, {.given = {{rows::kSlotsPerRowOption, 1}}});
  EXPECT_NO_THROW(open_offer(manifest, offer, ThreatModel::among(3)));
  EXPECT_THAT([&] { open_offer(manifest, offer, ThreatModel::among(64)); },
              fails(ErrorKind::kVerification, "limits at this threshold"));
}

TEST(Goldberg, AnElementPastThePrimeIsRefused) {
  LocalServer server;
  server.publish(build("t.csv", numbered_csv(3000)), {"goldberg"},
                 {.given = {{goldberg::kFieldOption, "prime"}}});
  server.on_request = [](v1::Frame& frame) { frame.mutable_data()->back() = 0x40; };
  EXPECT_THAT([&] { get(server, {"key1"}); }, fails(ErrorKind::kInput, "not below the prime"));
}

}  // namespace
}  // namespace blindfetch::testing
