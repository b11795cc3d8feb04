// A look-up among several parties, some of which fail, lag, differ or lie.
#include <gtest/gtest.h>

#include <deque>

#include "blindfetch/v1/goldberg.pb.h"
#include "schemes/trust.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/local_server.h"

namespace blindfetch::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class SeveralParties : public ::testing::Test {
 protected:
  // They are named "0", "1" and so on.
  void start(size_t count, const SchemeOptions& options = {}) {
    connections_.clear();
    servers_.clear();
    while (servers_.size() < count) {
      LocalServer& server = servers_.emplace_back();
      server.label = concat(connections_.size());
      server.publish(database_, {"goldberg"}, options);
      connections_.push_back(borrowed(server));
    }
  }

  void lie(size_t party, uint64_t seed) {
    servers_[party].on_response = [seed](v1::Frame& frame) {
      frame.set_data(random_bytes(frame.data().size(), seed));
    };
  }

  void fail_streams(size_t party) {
    servers_[party].before_read = [] { fail(ErrorKind::kUnavailable, "gone"); };
  }

  LookupStats expect_right(size_t keys = 3) {
    std::vector<std::string> names(keys);
    for (size_t i = 0; i < keys; ++i) names[i] = concat("key", i * 19);
    const Fetched fetched = get(connections_, names, options_);
    for (size_t i = 0; i < keys; ++i) {
      EXPECT_EQ(fetched.answers[i].records,
                (std::vector<Record>{{names[i], concat("value", i * 19)}}));
    }
    return fetched.stats;
  }

  SharedDatabase database_ = build("t.csv", numbered_csv(3000));
  std::deque<LocalServer> servers_;
  Connections connections_;
  LookupOptions options_{.threshold = 1, .wait = std::chrono::minutes(1)};
};

TEST_F(SeveralParties, LiarsAreNamedInEveryField) {
  for (const char* field : {"gf256", "gf65536", "prime"}) {
    start(7, {.field = field});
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
  EXPECT_EQ(std::ranges::count(servers_[0].take_transcript(), "drop"), 1);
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
  options_.ramp = 3;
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
    for (LocalServer& server : servers_) {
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

TEST_F(SeveralParties, ASlowOneIsInterruptedOnceEnoughHaveAnswered) {
  start(3);
  servers_[0].before_read = [&] {
    await([&] { return servers_[0].interrupted.load(); });
    fail(ErrorKind::kUnavailable, "cancelled");
  };
  options_.wait = std::chrono::milliseconds(500);
  const LookupStats stats = expect_right();
  ASSERT_EQ(stats.left_out.size(), 1);
  EXPECT_THAT(stats.left_out[0].reason, HasSubstr("behind the others"));
}

TEST_F(SeveralParties, OneThatIsNeededIsWaitedFor) {
  start(2);
  servers_[0].before_read = [] { std::this_thread::sleep_for(std::chrono::milliseconds(100)); };
  options_.wait = {};
  EXPECT_THAT(expect_right().left_out, IsEmpty());
}

TEST_F(SeveralParties, ThoseThatDescribeSomethingElseGetNoShare) {
  start(8);
  servers_[0].publish(build("t.csv", numbered_csv(2999)), {"goldberg"});
  servers_[1].on_describe = [](v1::DescribeResponse& description) {
    description.mutable_databases(0)->mutable_manifest()->mutable_table()->set_columns(1, "other");
  };
  servers_[2].publish(database_, {"goldberg"}, {.field = "prime"});
  servers_[3].on_describe = [](v1::DescribeResponse& description) {
    change_parameters<v1::GoldbergParameters>(description,
                                              [](auto& message) { message.set_slots_per_row(0); });
  };
  servers_[4].on_describe = [](v1::DescribeResponse& description) {
    description.mutable_databases(0)->mutable_manifest()->set_slot_size(0);
  };
  const LookupStats stats = expect_right();
  ASSERT_EQ(stats.left_out.size(), 5);
  EXPECT_THAT(stats.left_out[0].reason, HasSubstr("another version"));
  EXPECT_THAT(stats.left_out[2].reason, HasSubstr("--field"));
  for (size_t party = 0; party < 5; ++party) {
    EXPECT_THAT(servers_[party].take_transcript(), ElementsAre("describe", "close"));
  }
}

TEST_F(SeveralParties, AForgedCatalogIsPassedOver) {
  database_ = build_files({{"a", "first"}, {"b", "second"}});
  start(3);
  servers_[0].on_catalog = [](Bytes& catalog) { catalog[8] ^= 1U; };
  const Fetched fetched = get(connections_, {"b"}, options_);
  EXPECT_EQ(text_of(fetched.answers[0].bytes), "second");
  EXPECT_THAT(fetched.stats.liars, ElementsAre("0"));
}

TEST_F(SeveralParties, AnEvenSplitFailsBeforeAnyShareIsSent) {
  start(4);
  const SharedDatabase next = build("t.csv", numbered_csv(2999));
  for (const size_t party : {1U, 2U}) servers_[party].publish(next, {"goldberg"});
  EXPECT_THAT([&] { expect_right(); }, fails(ErrorKind::kUnavailable, "disagree about"));
  EXPECT_THAT(servers_[0].take_transcript(), ElementsAre("describe", "describe", "describe"));
}

TEST_F(SeveralParties, NobodyIsAskedAgainOnceAnyHasReplied) {
  start(2);
  servers_[1].before_read = [] { fail(ErrorKind::kStale, "changed"); };
  EXPECT_THAT([&] { expect_right(); }, fails(ErrorKind::kStale, "changed"));
  EXPECT_EQ(std::ranges::count(servers_[0].take_transcript(), "describe"), 1);
}

TEST_F(SeveralParties, OnePartyUnderTwoNamesGetsOneShare) {
  start(3, {.party = 2, .parties = 3});
  EXPECT_THAT([&] { expect_right(); }, fails(ErrorKind::kInput, "it is party 2, as 0 is"));
  servers_[1].publish(database_, {"goldberg"}, {.party = 1, .parties = 3});
  servers_[2].take_transcript();
  EXPECT_EQ(expect_right().left_out.size(), 1);
  EXPECT_THAT(servers_[2].take_transcript(), ElementsAre("describe", "close"));
}

TEST_F(SeveralParties, TheNumberOfServersDecidesWhoIsTrusted) {
  start(2);
  EXPECT_THAT([&] { get({connections_[0]}, {"key1"}); },
              fails(ErrorKind::kInput, "repeat --server"));
  for (LocalServer& server : servers_) server.publish(database_, {"trivial", "lwe", "goldberg"});
  EXPECT_EQ(expect_right(100).scheme, "goldberg");
  EXPECT_EQ(get({connections_[0]}, {"key1"}).stats.scheme, "lwe");
  options_.scheme = "lwe";
  EXPECT_THAT([&] { expect_right(); }, fails(ErrorKind::kInput, "lwe takes one server"));
}

TEST(Trust, ByDefaultNoMinorityLearnsAnything) {
  for (const auto& [parties, threshold] :
       {std::pair(2U, 1U), {3U, 1U}, {4U, 1U}, {5U, 2U}, {64U, 31U}}) {
    EXPECT_EQ(Trust::among(parties).threshold, threshold);
  }
  EXPECT_THAT([] { Trust::among(3, 0); }, fails(ErrorKind::kInput, "at least 1"));
  EXPECT_THAT([] { Trust::among(3, 3); }, fails(ErrorKind::kInput, "3 are named"));
  EXPECT_THAT([] { Trust::among(5, {}, 4); }, fails(ErrorKind::kInput, "5 are named"));
  EXPECT_THAT([] { Trust::among(1, 1); }, fails(ErrorKind::kInput, "several parties"));
  EXPECT_THAT([] { Trust::among(65); }, fails(ErrorKind::kInput, "64"));
}

}  // namespace
}  // namespace blindfetch::testing
