// What a client makes of a server that goes back to an older signed version.
#include <gtest/gtest.h>

#include "base/text.h"
#include "client/cache/folder_cache.h"
#include "client/cache/serial_folder.h"
#include "client/core/survey.h"
#include "tests/support/errors.h"
#include "tests/support/local_server.h"
#include "tests/support/publishers.h"

namespace blindfetch::testing {
namespace {

using std::chrono::minutes;
using std::chrono::seconds;

class Serials : public ::testing::Test {
 protected:
  Serials() {
    options_.publisher.now = [this] { return now_; };
    options_.publisher.serials = make_serial_folder(
        folder_ / "serials", [this](const std::string& /*reason*/) { ++warnings_; });
  }

  // Each has a serial of its own.
  Snapshot version(int number, uint8_t key = 1, const std::string& name = "test") const {
    const BuildOptions options{.signing_key = publisher_key(key)};
    return with_head(build("t.csv", concat("k,v\na,", number, '\n'), options),
                     start_ + seconds(number), key, name);
  }

  bool takes(const Snapshot& snapshot) {
    server_.publish(snapshot, {"trivial"});
    try {
      return get(server_, {"a"}, options_).answers.at(0).found;
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), ErrorKind::kVerification);
      refusal_ = error.what();
      return false;
    }
  }

  Folder folder_;
  WallTime start_ = std::chrono::system_clock::now();
  WallTime now_ = start_;
  LocalServer server_;
  LookupOptions options_ = trusting();
  std::string refusal_;
  int warnings_ = 0;
};

TEST_F(Serials, AnOlderVersionIsTakenOnlyWhileAReplicaCouldLag) {
  EXPECT_TRUE(takes(version(2)));
  now_ += minutes(9);
  EXPECT_TRUE(takes(version(1)));
  EXPECT_TRUE(takes(version(3)));
  now_ += minutes(1);
  EXPECT_FALSE(takes(version(1)));
  EXPECT_THAT(refusal_, ::testing::HasSubstr("was seen here at"));
  EXPECT_TRUE(takes(version(2)));
  now_ += minutes(9);
  EXPECT_FALSE(takes(version(2)));
  EXPECT_TRUE(takes(version(3)));
  now_ -= minutes(60);
  EXPECT_FALSE(takes(version(2))) << "the clock was set back";
  LocalDriver driver({borrowed(server_)});
  EXPECT_THAT([&] { fetch_public_version(driver, options_); }, fails(ErrorKind::kVerification));
  EXPECT_EQ(warnings_, 0);
}

TEST_F(Serials, SteadyUpdatesDoNotKeepAnOldVersionAlive) {
  for (int number = 1; number <= 100; ++number, now_ += seconds(15)) {
    EXPECT_TRUE(takes(version(number)));
  }
  EXPECT_TRUE(takes(version(61)));
  EXPECT_FALSE(takes(version(20)));
  now_ += minutes(10);
  EXPECT_FALSE(takes(version(99)));
}

TEST_F(Serials, ARefusalComesAfterTheSameTraffic) {
  options_.publisher.most_lag = {};
  const auto two_commands = [&](bool is_taken) {
    const Folder cache;
    options_.cache = make_folder_cache(cache / "downloads", kMiB);
    server_.take_transcript();
    for (int i = 0; i < 2; ++i) EXPECT_EQ(takes(version(1)), is_taken);
    options_.cache = nullptr;
    return server_.take_transcript();
  };
  const std::vector<std::string> usual = two_commands(true);
  EXPECT_TRUE(takes(version(2)));
  EXPECT_EQ(two_commands(false), usual);
  EXPECT_EQ(usual.back(), "close");
}

TEST_F(Serials, ARenewalAgesNoCopyOfItsVersionAndCanBringAnOldOneBack) {
  options_.publisher.most_lag = {};
  EXPECT_TRUE(takes(with_head(version(2), start_ + seconds(5))));
  EXPECT_TRUE(takes(version(2)));
  EXPECT_FALSE(takes(version(1)));
  EXPECT_TRUE(takes(with_head(version(1), start_ + seconds(6))));
  EXPECT_FALSE(takes(version(2)));
}

TEST_F(Serials, TheyAreKeptForEachServerAndOnlyForTrustedKeys) {
  options_.publisher.most_lag = {};
  options_.publisher.keys.push_back(publisher_key(2)->public_key());
  EXPECT_TRUE(takes(version(1'000'000)));
  EXPECT_FALSE(takes(version(2, 2)));
  server_.label = "another server";
  EXPECT_TRUE(takes(version(1)));
  server_.label = "the server";
  options_.publisher.keys = {publisher_key(2)->public_key()};
  EXPECT_TRUE(takes(version(2, 2))) << "a stolen key must not lock the client out";
}

TEST_F(Serials, WithNoNameGivenAnotherDatabaseCannotStandIn) {
  EXPECT_TRUE(takes(version(1)));
  LocalServer other;
  other.registry.publish("empty", version(2, 1, "empty"), {named_schemes({"trivial"}, {})});
  EXPECT_THAT([&] { get(other, {"a"}, options_); }, fails(ErrorKind::kVerification, "--db"));
  options_.database = "empty";
  EXPECT_TRUE(get(other, {"a"}, options_).answers[0].found);
  options_.database = "";
  EXPECT_THAT([&] { get(other, {"a"}, options_); }, fails(ErrorKind::kVerification, "--db"));
  EXPECT_TRUE(takes(version(1)));
}

TEST_F(Serials, AnOlderVersionCannotDenyAPartition) {
  options_.publisher.most_lag = {};
  options_.partition = "new";
  const auto with_rows = [&](const std::string& rows, int number) {
    return with_head(build("t.csv", "k,p\n" + rows, with_signing({.partition = "p"})),
                     start_ + seconds(number));
  };
  server_.publish(with_rows("b,old\n", 1), {"trivial"});
  EXPECT_THAT([&] { get(server_, {"a"}, options_); }, fails(ErrorKind::kNotFound, "no such"));
  const std::vector<std::string> usual = server_.take_transcript();
  EXPECT_TRUE(takes(with_rows("b,old\na,new\n", 2)));
  server_.take_transcript();
  EXPECT_FALSE(takes(with_rows("b,old\n", 1)));
  EXPECT_EQ(server_.take_transcript(), usual);
}

TEST_F(Serials, DamageIsForgottenAndAnUnusableFolderIsReported) {
  options_.publisher.most_lag = {};
  EXPECT_TRUE(takes(version(2)));
  flip_bit(std::filesystem::directory_iterator(folder_ / "serials")->path(), 102);
  EXPECT_TRUE(takes(version(3)));
  EXPECT_FALSE(takes(version(2)));
  std::filesystem::remove_all(folder_ / "serials");
  folder_.write("serials", "a file in the folder's place");
  EXPECT_TRUE(takes(version(3)));
  EXPECT_EQ(warnings_, 1);
}

}  // namespace
}  // namespace blindfetch::testing
