// What an operator sees: metrics and the log.
#include <gtest/gtest.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "tests/cli/expect.h"
#include "tests/support/local_server.h"

namespace blindfetch::testing {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;
using ::testing::Not;

class MonitoringPrograms : public ::testing::Test {
 protected:
  std::string scrape() const { return http_get("http://" + metrics_ + "/metrics"); }

  // Of the line that starts so.
  double metric(const std::string& start) const {
    const std::string page = scrape();
    const size_t line = page.find("\nblindfetch_" + start);
    if (line == std::string::npos) return -1;
    return std::stod(page.substr(page.rfind(' ', page.find('\n', line + 1))));
  }

  Folder folder_;
  std::string input_ = folder_.write("t.csv", numbered_csv(3000));
  std::string metrics_ = free_address();
};

TEST_F(MonitoringPrograms, MetricsFollowLookupsAndRefusals) {
  const Served served({input_, "--scheme", "lwe,cip", "--party", "1/2", "--pool", "8", "--device",
                       "cpu", "--metrics", metrics_, "--max-queries", "2"});
  EXPECT_EQ(metric("ready"), 1);
  EXPECT_EQ(metric("build_info{version=\"" BLINDFETCH_VERSION), 1);
  EXPECT_EQ(metric("devices{device=\"cpu\""), 1);
  EXPECT_GT(metric("tile_bytes{tier=\"ram\"}"), 50000);
  EXPECT_EQ(metric("tile_bytes{tier=\"disk\"}"), 0);
  await([&] { return metric(R"(pool_pairs{database="t",scheme="cip"})") == 8; });

  const json stats = json::parse(served.client({"get", "key1", "--scheme", "lwe", "--stats"}).err);
  const std::string labels = R"({database="t",scheme="lwe"})";
  EXPECT_EQ(metric("stream_seconds_count" + labels), 1);
  EXPECT_GT(metric("stream_seconds_sum" + labels), 0);
  EXPECT_EQ(metric(R"(stream_bytes_total{database="t",direction="up")"), stats.at("bytes_up"));
  EXPECT_EQ(metric(R"(stream_bytes_total{database="t",direction="down")"), stats.at("bytes_down"));
  EXPECT_EQ(metric(R"(calls_total{code="OK",method="Fetch"})"), 1);
  EXPECT_GE(metric("batch_size_count"), 1);

  expect_error(served.client({"get", "a", "b", "c", "--scheme", "lwe", "--patience", "0"}), 3,
               "at most 2 queries");
  EXPECT_EQ(metric(R"(refusals_total{limit="queries"})"), 1);
  await([&] {
    return metric("queue_bytes") == 0 && metric("queue_depth") == 0 &&
           metric("open_connections") == 0;
  });
  EXPECT_EQ(metric("open_streams"), 0);
  expect_error(
      run({"blindfetch-server", "serve", input_, "--listen", "127.0.0.1:0", "--metrics", metrics_}),
      3, "cannot serve metrics");
}

TEST_F(MonitoringPrograms, TheJsonLogIsAnObjectALineWithNothingFromAClient) {
  const std::string odd = folder_.write("a\"\\\n\x1B{}.csv", "A title\n\n" + numbered_csv(10));
  Served served({odd, "--log-format", "json", "--metrics", metrics_, "--scheme", "lwe"});
  const std::string before = served.process.log();
  EXPECT_EQ(served.client({"get", "key3"}).code, 0);
  EXPECT_EQ(served.client({"get", "key3", "--db", "secret"}).code, 2);
  EXPECT_EQ(served.process.log(), before);
  EXPECT_THAT(scrape(), ::testing::AllOf(HasSubstr(R"(database="a\"\\)"), Not(HasSubstr("\x1B")),
                                         Not(HasSubstr("secret"))));
  served.process.signal(SIGHUP);
  served.process.await_log("unchanged");

  std::map<std::string, json> events;
  std::istringstream lines(served.process.log());
  for (std::string line; std::getline(lines, line);) {
    const json event = json::parse(line);
    EXPECT_THAT(event.at("time").get<std::string>(), ::testing::EndsWith("Z"));
    events[event.at("event")] = event;
  }
  EXPECT_EQ(events.at("serving").at("database"), R"(a"\\n\u001b{})");
  EXPECT_EQ(events.at("serving").at("records"), 10);
  EXPECT_EQ(events.at("build_notice").at("level"), "warning");
  EXPECT_EQ(events.at("metrics").at("address"), metrics_);
}

TEST(Soak, BadClientsAndReplacementsCostNoLookup) {
  for (const Command& scheme :
       std::vector<Command>{{"lwe", "--replacements", "3"}, {"seal"}, {"cip"}}) {
    const Finished soaked =
        run(Command{"blindfetch-bench", "load", "--size", "1MiB", "--slot-size", "256", "--clients",
                    "3", "--bad-clients", "2", "--lookups", "60", "--json", "--scheme"} +
            scheme);
    ASSERT_EQ(soaked.code, 0) << soaked.err;
    const json figures = json::parse(soaked.out);
    EXPECT_GE(figures.at("lookups"), 60);
    EXPECT_GT(figures.at("broken_on_purpose"), 0);
    EXPECT_EQ(figures.at("rss_bytes_by_tenth").size(), 10);
  }
}

}  // namespace
}  // namespace blindfetch::testing
