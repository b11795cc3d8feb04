// A look-up among several parties, some of which fail, lag, differ or lie.
#include <gtest/gtest.h>

#include <set>

#include "blindfetch/v1/goldberg.pb.h"
#include "schemes/api/threat_model.h"
#include "schemes/multiserver/goldberg/params.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/local_parties.h"

namespace blindfetch::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class SeveralParties : public ::testing::Test, protected LocalParties {
 protected:
  SeveralParties() { options.threshold = 1; }

  void start(size_t count, const SchemeOptions& offered = {}) {
    LocalParties::start(count, {"goldberg"}, offered);
  }
};

TEST_F(SeveralParties, LiarsAreNamedInEveryField) {
  for (const char* field : {"gf256", "gf65536", "prime"}) {
    start(7, {.given = {{goldberg::kFieldOption, field}}});
    EXPECT_THAT(expect_right().liars, IsEmpty());
    lie(0, 1);
    lie(5, 1);
    EXPECT_THAT(expect_right().liars, ElementsAre("0", "5"));
    lie(5, 2);
    lie(1, 3);
    lie(6, 4);
    EXPECT_THAT(expect_right().liars, ElementsAre("0", "1", "5", "6"));
    lie(2, 5);
    EXPECT_THAT([&] { expect_right(); }, fails(ErrorKind::kVerification, "disagree"));
  }
}

TEST_F(SeveralParties, TheBoundsCountThoseThatReply) {
  start(6);
  fail_streams(0);
  fail_streams(3);
  lie(4, 1);
  const LookupStats stats = expect_right(130);
  EXPECT_THAT(stats.liars, ElementsAre("4"));
  ASSERT_EQ(stats.left_out.size(), 2);
  EXPECT_EQ(stats.left_out[1].server + stats.left_out[1].reason, "3gone");
  EXPECT_EQ(std::ranges::count(servers[0].take_transcript(), "drop"), 1);
  fail_streams(1);
  EXPECT_THAT([&] { expect_right(); }, fails(ErrorKind::kVerification, "disagree"));
  fail_streams(2);
  EXPECT_THAT([&] { expect_right(); }, fails(ErrorKind::kVerification, "failed its check"));
  fail_streams(4);
  EXPECT_THAT([&] { expect_right(); }, fails(ErrorKind::kUnavailable, "only 1 of 6"));
}

TEST_F(SeveralParties, RampedQueriesFetchSeveralRowsForThePriceOfOne) {
  start(7);
  const Traffic plain = expect_right(60).traffic;
  options.ramp = 3;
  EXPECT_LT(expect_right(60).traffic.total(), plain.total() * 35 / 100);
  lie(2, 1);
  lie(3, 2);
  EXPECT_THAT(expect_right(61).liars, ElementsAre("2", "3"));
  lie(4, 3);
  EXPECT_THAT([&] { expect_right(); }, fails(ErrorKind::kVerification));
}

TEST_F(SeveralParties, ALieChangesNothingThatAnyPartySees) {
  start(4);
  const auto transcripts = [&] {
    std::vector<std::string> all;
    for (LocalServer& server : servers) {
      std::ranges::copy(server.take_transcript(), std::back_inserter(all));
    }
    return all;
  };
  expect_right(100);
  const auto usual = transcripts();
  lie(1, 1);
  expect_right(100);
  EXPECT_EQ(transcripts(), usual);
  lie(2, 2);
  EXPECT_THAT([&] { expect_right(100); }, fails(ErrorKind::kVerification));
  EXPECT_EQ(transcripts(), usual);
}

TEST_F(SeveralParties, ASlowOneIsLeftOutOnceEnoughHaveAnswered) {
  start(3);
  servers[0].is_silent = true;
  options.wait = std::chrono::milliseconds(500);
  const LookupStats stats = expect_right();
  ASSERT_EQ(stats.left_out.size(), 1);
  EXPECT_THAT(stats.left_out[0].reason, HasSubstr("behind the others"));
}

TEST_F(SeveralParties, OneThatIsNeededIsWaitedFor) {
  start(2);
  servers[0].before_read = [] { std::this_thread::sleep_for(std::chrono::milliseconds(100)); };
  options.wait = {};
  EXPECT_THAT(expect_right().left_out, IsEmpty());
}

TEST_F(SeveralParties, ThoseThatDescribeSomethingElseGetNoShare) {
  start(8);
  servers[0].publish(build("t.csv", numbered_csv(2999)), {"goldberg"});
  servers[1].on_describe = [](v1::DescribeResponse& description) {
    description.mutable_databases(0)->mutable_manifest()->mutable_table()->set_columns(1, "other");
  };
  servers[2].publish(database, {"goldberg"}, {.given = {{goldberg::kFieldOption, "prime"}}});
  servers[3].on_describe = [](v1::DescribeResponse& description) {
    change_parameters<v1::GoldbergParameters>(description,
                                              [](auto& message) { message.set_slots_per_row(0); });
  };
  servers[4].on_describe = [](v1::DescribeResponse& description) {
    description.mutable_databases(0)->mutable_manifest()->set_slot_size(0);
  };
  const LookupStats stats = expect_right();
  ASSERT_EQ(stats.left_out.size(), 5);
  EXPECT_THAT(stats.left_out[0].reason, HasSubstr("another version"));
  EXPECT_THAT(stats.left_out[2].reason, HasSubstr("the others' parameters"));
  for (size_t party = 0; party < 5; ++party) {
    EXPECT_THAT(servers[party].take_transcript(), ElementsAre("describe", "close"));
  }
}

TEST_F(SeveralParties, AForgedCatalogIsPassedOver) {
  database = build_files({{"a", "first"}, {"b", "second"}});
  start(3);
  servers[0].on_catalog = [](Bytes& catalog) { catalog[8] ^= 1U; };
  const Fetched fetched = get(connections, {"b"}, options);
  EXPECT_EQ(text_of(fetched.answers[0].bytes), "second");
  EXPECT_THAT(fetched.stats.liars, ElementsAre("0"));
}

TEST_F(SeveralParties, AnEvenSplitFailsBeforeAnyShareIsSent) {
  start(4);
  const SharedDatabase next = build("t.csv", numbered_csv(2999));
  for (const size_t party : {1U, 2U}) servers[party].publish(next, {"goldberg"});
  EXPECT_THAT([&] { expect_right(); }, fails(ErrorKind::kUnavailable, "disagree about"));
  EXPECT_THAT(servers[0].take_transcript(), ElementsAre("describe", "describe", "describe"));
}

TEST_F(SeveralParties, ALookupWaitsForThemAllToSwitchAndStartsAgain) {
  start(2);
  const SharedDatabase next = build("t.csv", "key,value\nkey1,new\n");
  const auto replace = [&](uint32_t party) {
    servers[party].publish(next, {"goldberg"}, {.party = party + 1, .parties = 2});
  };
  // The first switches after the first stream, and the second some descriptions later.
  servers[0].before_read = [&, reads = 0]() mutable {
    if (++reads == 1) replace(0);
  };
  servers[1].on_describe = [&, count = 0](v1::DescribeResponse&) mutable {
    if (++count == 6) replace(1);
  };
  const Fetched fetched = get(connections, std::vector<std::string>(200, "key1"), options);
  ASSERT_EQ(fetched.answers.size(), 200);
  for (const KeptAnswer& answer : fetched.answers) ASSERT_EQ(answer.records.at(0).at(1), "new");
}

TEST_F(SeveralParties, OnePartyUnderTwoNamesGetsOneShare) {
  start(3);
  for (LocalServer& server : servers)
    server.publish(database, {"goldberg"}, {.party = 2, .parties = 3});
  EXPECT_THAT([&] { expect_right(); }, fails(ErrorKind::kInput, "it is party 2, as 0 is"));
  servers[1].publish(database, {"goldberg"}, {.party = 1, .parties = 3});
  servers[2].take_transcript();
  EXPECT_EQ(expect_right().left_out.size(), 1);
  EXPECT_THAT(servers[2].take_transcript(), ElementsAre("describe", "close"));
}

TEST_F(SeveralParties, OneWithNoNumberGetsNoShare) {
  start(2);
  servers[1].on_describe = [](v1::DescribeResponse& description) {
    description.mutable_databases(0)->clear_party();
  };
  EXPECT_THAT([&] { expect_right(); }, fails(ErrorKind::kInput, "--party"));
  EXPECT_THAT(servers[0].take_transcript(), ElementsAre("describe"));
}

TEST_F(SeveralParties, AfterARefusalEveryPartyGetsAFreshShare) {
  start(2);
  std::vector<std::string> shares;
  servers[0].on_request = [&](const v1::Frame& frame) { shares.push_back(frame.data()); };
  servers[1].before_read = [refusals = 2]() mutable {
    if (refusals-- > 0) throw Error(ErrorKind::kUnavailable, "busy", Remedy::kWait);
  };
  EXPECT_THAT(expect_right().left_out, IsEmpty());
  EXPECT_EQ(std::set(shares.begin(), shares.end()).size(), 3);
}

TEST_F(SeveralParties, NoShareIsSentAgainWhenTooFewRemainToDecodeIt) {
  start(3);
  servers[2].on_describe = [](v1::DescribeResponse&) {
    throw Error(ErrorKind::kUnavailable, "down", Remedy::kReconnect);
  };
  servers[1].on_response = [](v1::Frame& frame) { frame.mutable_data()->pop_back(); };
  EXPECT_THAT([&] { expect_right(); }, fails(ErrorKind::kVerification, "too short"));
  EXPECT_EQ(std::ranges::count(servers[0].take_transcript(), "drop"), 1);
}

TEST_F(SeveralParties, TheNumberOfServersDecidesWhoIsTrusted) {
  start(2);
  EXPECT_THAT([&] { get({connections[0]}, {"key1"}); },
              fails(ErrorKind::kInput, "repeat --server"));
  LocalParties::start(2, {"trivial", "lwe", "goldberg"});
  EXPECT_EQ(expect_right(100).scheme, "goldberg");
  EXPECT_EQ(get({connections[0]}, {"key1"}).stats.scheme, "lwe");
  options.scheme = "lwe";
  EXPECT_THAT([&] { expect_right(); }, fails(ErrorKind::kInput, "lwe takes one server"));
}

TEST(ThreatModel, ByDefaultOnlyAllPartiesTogetherLearnAnything) {
  for (const auto& [parties, threshold] : {std::pair(2U, 1U), {3U, 2U}, {4U, 3U}, {64U, 63U}}) {
    EXPECT_EQ(ThreatModel::among(parties).threshold, threshold);
  }
  EXPECT_THAT([] { ThreatModel::among(3, 0); }, fails(ErrorKind::kInput, "at least 1"));
  EXPECT_THAT([] { ThreatModel::among(3, 3); }, fails(ErrorKind::kInput, "3 are named"));
  EXPECT_EQ(ThreatModel::among(5, {}, 2).threshold, 3);
  EXPECT_THAT([] { ThreatModel::among(5, {}, 5); }, fails(ErrorKind::kInput, "5 are named"));
  EXPECT_THAT([] { ThreatModel::among(1, 1); }, fails(ErrorKind::kInput, "several parties"));
  EXPECT_THAT([] { ThreatModel::among(65); }, fails(ErrorKind::kInput, "64"));
}

}  // namespace
}  // namespace blindfetch::testing
