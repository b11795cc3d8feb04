// `blindfetch` against a real server: its output and exit codes are a contract.
#include <gtest/gtest.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "tests/cli/expect.h"

namespace blindfetch::testing {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kAirports = "name,code\nHeathrow,LHR\n\"Kennedy, J. F.\",JFK\n007,JFK\n";

class ClientProgram : public ::testing::Test {
 protected:
  Folder folder_;
};

TEST_F(ClientProgram, PrintsATableReadablyOrAsJson) {
  const Served server({folder_.write("airports.csv", kAirports), "--key", "code"});
  const Finished text = server.client({"get", "LHR"});
  EXPECT_EQ(text.code, 0);
  EXPECT_EQ(text.out, "name: Heathrow\ncode: LHR\n");
  EXPECT_EQ(text.err, "");

  const Finished lines =
      server.client({"get", "XXX", "--keys-from", "-", "--json", "--scheme", "lwe"}, "JFK\r\n\n");
  EXPECT_EQ(lines.code, 1);
  EXPECT_EQ(lines.out, R"({"key": "XXX", "found": false, "records": []})"
                       "\n"
                       R"({"key": "JFK", "found": true, "records": [{"name": "Kennedy, J. F.", )"
                       R"("code": "JFK"}, {"name": "007", "code": "JFK"}]})"
                       "\n");
}

TEST_F(ClientProgram, StatsMatchWhatInfoPromises) {
  const Served server({folder_.write("airports.csv", kAirports), "--device", "cpu", "--scheme",
                       "lwe,xpir,seal,trivial"});
  const json info = json::parse(server.client({"info", "--json"}).out);
  EXPECT_EQ(info.at("device"), "cpu");
  EXPECT_EQ(info.at("databases").at(0).at("name"), "airports");
  const json& offers = info.at("databases").at(0).at("schemes");
  EXPECT_EQ(offers.size(), 4);
  for (const json& offer : offers) {
    const json stats =
        json::parse(server.client({"get", "007", "--stats", "--scheme", offer.at("scheme")}).err);
    for (const char* field : {"scheme", "bytes_up", "bytes_down"}) {
      EXPECT_EQ(stats.at(field), offer.at(field));
    }
    EXPECT_GT(stats.at("seconds"), 0);
  }
}

TEST_F(ClientProgram, WritesAnArraysBytesWholeOrNotAtAll) {
  const std::string records = random_bytes(3000);
  const Served server({folder_.write("a.bin", records), "--record-size", "30"});
  EXPECT_EQ(server.client({"get", "99", "0"}).out, records.substr(2970) + records.substr(0, 30));
  EXPECT_EQ(server.client({"get", "1", "-o", folder_ / "out"}).code, 0);
  expect_error(server.client({"get", "2", "100", "-o", folder_ / "out"}), 2, "100 is out of range");
  EXPECT_EQ(read_file(folder_ / "out"), records.substr(30, 30));
  EXPECT_THAT(folder_.names(), ::testing::ElementsAre("a.bin", "out"));
}

TEST_F(ClientProgram, ChoosesAmongDatabasesByName) {
  const Served server({folder_.write("a.txt", "x\n"), folder_.write("b.txt", "y\n")});
  EXPECT_EQ(server.client({"get", "y", "--db", "b"}).code, 0);
  EXPECT_EQ(server.client({"get", "y", "--db", "a"}).code, 1);
  expect_error(server.client({"get", "y"}), 2, "choose with --db from: a, b");
  expect_error(server.client({"get", "y", "--db", "c"}), 2, "no database \"c\"");
  expect_error(server.client({"get", "y", "--db", "a", "--scheme", "z"}), 2, "it offers: lwe");
}

TEST_F(ClientProgram, AServersTextCannotSteerTheTerminal) {
  Served server({folder_.write("\033[2J.csv", "k,\033]0;x\a\na,\033[31m\xC2\x9B\n")});
  for (const Command& command : {Command{"get", "a"},
                                 {"get", "a", "--json"},
                                 {"get", "\033c"},
                                 {"info"},
                                 {"info", "--json"},
                                 {"info", "--db", "\033c"}}) {
    const Finished finished = server.client(command);
    EXPECT_THAT(finished.out + finished.err, HasSubstr("u001b"));
    EXPECT_EQ((finished.out + finished.err).find_first_of("\033\a\x9B"), std::string::npos);
  }
  server.process.signal(SIGTERM);
  EXPECT_THAT(server.process.wait().err, Not(HasSubstr("\033")));
}

TEST_F(ClientProgram, DamageUnderARunningServerIsAVerificationFailure) {
  const std::string path = folder_ / "a.bfdb";
  ASSERT_EQ(run({"blindfetch-server", "build", "-", "-o", path}, kAirports).code, 0);
  const Served server({path});
  flip_bit(path, 4100);
  const Finished finished = server.client({"get", "007", "--scheme", "trivial"});
  expect_error(finished, 4, "damaged");
  EXPECT_THAT(finished.err, Not(HasSubstr(path)));
}

TEST_F(ClientProgram, TakesOnlyTheSecurityThatItAsksFor) {
  const std::string input = folder_.write("a.csv", kAirports);
  const Served usual({input, "--scheme", "lwe"});
  expect_error(usual.client({"get", "007", "--security", "192"}), 2, "lwe with 128-bit security");
  const Served strong({input, "--security", "256"});
  EXPECT_THAT(strong.client({"info"}).out, HasSubstr("256-bit security"));
  EXPECT_EQ(strong.client({"get", "007", "--security", "256", "--scheme", "xpir"}).code, 0);
}

TEST_F(ClientProgram, NoServerIsSafeToRetry) {
  Served server({folder_.write("a.txt", "x\n"), "--scheme", "trivial"});
  server.process.signal(SIGTERM);
  ASSERT_EQ(server.process.wait().code, 0);
  expect_error(server.client({"get", "x"}), 3, "cannot connect to " + server.address);
}

TEST_F(ClientProgram, BadUsageIsOneLine) {
  expect_error(run({"blindfetch"}), 2, "--help");
  expect_error(run({"blindfetch", "fetch"}), 2, "unknown command fetch");
  expect_error(run({"blindfetch", "get"}), 2, "no key");
  expect_error(run({"blindfetch", "get", "a", "--jsno"}), 2, "--jsno");
  expect_error(run({"blindfetch", "get", "a", "--server", "nowhere"}), 2, "HOST:PORT");
  expect_error(run({"blindfetch", "get", "--keys-from", folder_ / "gone"}), 2, "gone");
  EXPECT_EQ(run({"blindfetch", "get", "--help"}).code, 0);
}

}  // namespace
}  // namespace blindfetch::testing
