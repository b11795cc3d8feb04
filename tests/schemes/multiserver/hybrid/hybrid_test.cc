// The composition: what each outer scheme gives it, and what its two halves refuse.
#include <gtest/gtest.h>

#include <ranges>

#include "blindfetch/v1/goldberg.pb.h"
#include "blindfetch/v1/hybrid.pb.h"
#include "crypto/field.h"
#include "schemes/api/scheme_client.h"
#include "schemes/multiserver/hybrid/params.h"
#include "tests/support/errors.h"
#include "tests/support/local_parties.h"

namespace blindfetch::testing {
namespace {

using ::testing::ElementsAre;

class Hybrid : public ::testing::Test, protected LocalParties {
 protected:
  Hybrid() { options.least_cover_bytes = 4 * kKiB; }

  void start(size_t count, const std::string& outer) {
    LocalParties::start(
        count, {"hybrid"},
        {.given = {{hybrid::kOuterOption, outer}, {hybrid::kBlockSizeOption, 8 * kKiB}}});
  }
};

TEST_F(Hybrid, OverCipEveryPartyAnswers) {
  start(3, "cip");
  EXPECT_EQ(expect_right(40).scheme, "hybrid");
  options.security = 192;
  EXPECT_THAT([&] { expect_right(); }, fails(ErrorKind::kNotFound, "128-bit security"));
}

TEST_F(Hybrid, OverGoldbergItOutlastsAFailureAndNamesALiar) {
  start(5, "goldberg");
  fail_streams(0);
  EXPECT_THAT([&] { expect_right(); }, fails(ErrorKind::kUnavailable, "it takes 5"));
  options.threshold = 1;
  lie(3, 1);
  EXPECT_THAT(expect_right().liars, ElementsAre("3"));
  options.ramp = 2;
  EXPECT_THAT([&] { expect_right(); }, fails(ErrorKind::kInput, "no --ramp"));
}

// The inner scheme's last element then ends in padding, which is not the next block's slots.
TEST_F(Hybrid, TheEndOfABlockThatItsElementsDoNotDivideCanBeRead) {
  constexpr size_t kRecord = 8184;
  const std::string records = random_bytes(2208 * kRecord);
  database = build("a", records, {.slot_size = 8192, .record_size = kRecord});
  LocalParties::start(2, {"hybrid"});
  for (const size_t index : {125U, 126U, 129U, 130U, 259U, 2207U}) {
    EXPECT_EQ(text_of(get(connections, {concat(index)}, options).answers[0].bytes),
              records.substr(index * kRecord, kRecord));
  }
}

// What colluding parties can work out is what their outer queries share.
TEST_F(Hybrid, TogetherThePartiesSeeTheBlockAndNoMore) {
  database = build_array(random_bytes(size_t{248} * 640), 248);
  start(2, "goldberg");
  const auto selected = [&](const std::string& key) {
    std::array<std::string, 2> shares;
    for (size_t party = 0; party < 2; ++party) {
      servers[party].on_request = [&, party](const v1::Frame& frame) {
        if (frame.kind() == v1::KIND_BLOCKS) shares[party] = frame.data();
      };
    }
    get(connections, {key}, options);
    const Field& field = *Field::named("gf256");
    const auto weights = field.lagrange(std::vector<Field::Element>{1, 2}, 0);
    Bytes vector(shares[0].size());
    for (size_t party = 0; party < 2; ++party)
      field.multiply_add(vector, bytes_of(shares[party]), weights[party]);
    return vector;
  };
  Bytes third(20);
  third[2] = 1;
  EXPECT_EQ(selected("64"), third);
  EXPECT_EQ(selected("95"), third);
  EXPECT_NE(selected("96"), third);
}

TEST_F(Hybrid, TheClientRefusesOtherCompositions) {
  start(2, "goldberg");
  const auto refuses = [&](const std::function<void(v1::HybridParameters&)>& change,
                           const char* reason) {
    for (LocalServer& server : servers) {
      server.on_describe = [&](v1::DescribeResponse& description) {
        change_parameters(description, change);
      };
    }
    EXPECT_THAT([&] { expect_right(); }, fails(ErrorKind::kVerification, reason));
  };
  refuses([](auto& both) { both.mutable_inner()->set_scheme("trivial"); }, "neither seal nor xpir");
  refuses([](auto& both) { both.mutable_inner()->set_parameters("x"); }, "malformed");
  refuses([](auto& both) { both.mutable_outer()->set_scheme("hybrid"); }, "neither cip nor");
  refuses(
      [](auto& both) {
        v1::GoldbergParameters outer;
        outer.set_field("prime");
        outer.set_slots_per_row(1);
        both.mutable_outer()->set_parameters(outer.SerializeAsString());
      },
      "over gf256");
}

TEST_F(Hybrid, AStreamPicksBlocksOnceAndAsksNoMoreOfThem) {
  database = build_array(random_bytes(size_t{248} * 640), 248);
  LocalParties::start(2, {"hybrid"},
                      {.given = {{hybrid::kOuterOption, "goldberg"},
                                 {hybrid::kInnerOption, "xpir"},
                                 {hybrid::kBlockSizeOption, 8 * kKiB}}});
  std::vector<v1::Frame> sent;
  servers[0].on_request = [&](const v1::Frame& frame) { sent.push_back(frame); };
  get(connections, {"0"}, options);
  servers[0].on_request = nullptr;
  ASSERT_EQ(sent.size(), 2);
  const v1::Database described = servers[0].describe({}).databases(0);
  const auto sending = [&](const std::vector<size_t>& frames) {
    return [&, frames] {
      const auto stream = servers[0].fetch(open_message(described, described.offers(0)));
      for (const size_t index : frames) stream->write(sent[index]);
    };
  };
  EXPECT_THAT(sending({1}), fails(ErrorKind::kInput, "none left"));
  EXPECT_THAT(sending({0, 1, 1}), fails(ErrorKind::kInput, "none left"));
  EXPECT_THAT(sending({0, 0}), fails(ErrorKind::kInput, "blocks once"));
}

TEST_F(Hybrid, TheDefaultBlocksGiveTheDefaultCoverForAnyShape) {
  v1::Manifest manifest;
  for (const uint64_t size : {256U, 4096U, 600000U}) {
    for (const uint64_t count : {3U, 4097U, 8193U, 1000003U}) {
      for (const uint64_t each : {1U, 3U, 129U}) {
        if (each > count || each * size > 16 * kMiB) continue;
        manifest.set_slot_size(size);
        manifest.set_slot_count(count);
        manifest.set_slots_per_lookup(each);
        const v1::Offer offer =
            server_scheme_named("hybrid").offer(manifest, {.party = 1, .parties = 2});
        const rows::Shape shape = hybrid::Params::parse(manifest, offer.parameters()).shape;
        std::map<uint64_t, uint64_t> covers;
        for (uint64_t slot = 0; slot + each <= count; ++slot) covers[shape.first_row(slot)] += size;
        if (covers.size() > 1) {
          const uint64_t least = std::ranges::min(std::views::values(covers));
          EXPECT_GE(least, 512 * kKiB);
          EXPECT_EQ(least, hybrid::least_cover(manifest, shape));
        }
        EXPECT_EQ(open_offer(manifest, offer, ThreatModel::among(2))->parties(), 2);
      }
    }
  }
}

TEST_F(Hybrid, ABlockHasALimit) {
  v1::Manifest manifest;
  manifest.set_slot_size(65 * kMiB);
  manifest.set_slot_count(4);
  manifest.set_slots_per_lookup(1);
  EXPECT_THAT([&] { server_scheme_named("hybrid").offer(manifest, {.party = 1, .parties = 2}); },
              fails(ErrorKind::kInput, "past the limit of 64 MiB"));
}

}  // namespace
}  // namespace blindfetch::testing
