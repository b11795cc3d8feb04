// `serve` within a budget, with its cache, and killed while it prepares.
#include <gtest/gtest.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <thread>

#include "base/error.h"
#include "base/sizes.h"
#include "base/stopwatch.h"
#include "host/storage/database.h"
#include "tests/cli/expect.h"

namespace blindfetch::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class ServingWithin : public ::testing::Test {
 protected:
  void build(size_t records) {
    const std::string all = random_bytes(records * 4000);
    last_ = all.substr(all.size() - 4000);
    key_ = std::to_string(records - 1);
    ASSERT_EQ(
        run({"blindfetch-server", "build", "-", "--record-size", "4000", "-o", path_}, all).code,
        0);
  }

  Finished serve_once(Command options) {
    options.insert(options.begin(), {path_, "--scheme", "xpir", "--device", "cpu"});
    Served server(options);
    EXPECT_TRUE(server.client({"get", key_}).out == last_);
    server.process.signal(SIGTERM);
    return server.process.wait();
  }

  Folder folder_;
  std::string path_ = folder_ / "t.bfdb";
  std::string key_;
  std::string last_;
};

TEST_F(ServingWithin, ABudgetBoundsTheProcess) {
  build(20000);
  EXPECT_GT(serve_once({"--no-cache"}).peak_rss_bytes, 280 * kMiB);
  const Finished limited = serve_once({"--no-cache", "--memory", "64MiB"});
  EXPECT_LT(limited.peak_rss_bytes, 160 * kMiB);
  EXPECT_THAT(limited.err, HasSubstr("MiB read from disk in every scan"));
  EXPECT_THAT(folder_.names(), ElementsAre("t.bfdb"));
}

TEST_F(ServingWithin, TheCacheLiesBesideADatabaseOrWhereItIsTold) {
  build(10);
  const std::string name = concat(
      "t.", short_version(Database(File::open(path_)).manifest().version()), ".xpir.cpu.cache");
  serve_once({});
  EXPECT_TRUE(fs::exists(path_ + ".cache/" + name));
  serve_once({"--cache", folder_ / "a/b"});
  EXPECT_TRUE(fs::exists(folder_ / ("a/b/" + name)));
  const auto serve = [&](const char* flag, const std::string& value) {
    return run({"blindfetch-server", "serve", path_, flag, value});
  };
  expect_error(serve("--cache", path_), 2, "--cache: cannot create");
  expect_error(serve("--memory", "1"), 2, "--memory must be at least");
  expect_error(serve("--gpu-memory", "lots"), 2, "is not a size");
}

TEST_F(ServingWithin, AKillWhilePreparingLeavesNothingToTripOver) {
  build(5000);
  const Command command{"blindfetch-server", "serve",    path_, "--scheme", "xpir", "--listen",
                        "127.0.0.1:0",       "--device", "cpu", "--memory", "32MiB"};
  const std::string cache = path_ + ".cache";
  const Stopwatch whole;
  Process(command).address();
  const std::chrono::duration<double> length(whole.seconds());
  size_t unfinished = 0;
  for (int step = 0; step < 24; ++step) {
    fs::remove_all(cache);
    Process process(command);
    // One kill waits for the preparation to start, so that a noisy clock cannot make all miss it.
    for (const Stopwatch wait; step == 1 && !fs::exists(cache) && wait.seconds() < 60;) {
      std::this_thread::yield();
    }
    if (step != 1) std::this_thread::sleep_for(length * step / 22);
    process.signal(SIGKILL);
    process.wait();
    unfinished += fs::exists(cache) && fs::is_empty(cache) ? 1 : 0;
    // As a file system with no nameless files would leave it.
    if (step == 0) folder_.write("t.bfdb.cache/.blindfetch-1.tmp", "debris");
    EXPECT_THAT(serve_once({"--memory", "32MiB"}).err, Not(HasSubstr("warning")));
    EXPECT_EQ(std::distance(fs::directory_iterator(cache), {}), 1);
  }
  EXPECT_GT(unfinished, 0);
  EXPECT_EQ(run({"blindfetch-server", "verify", path_}).code, 0);
}

TEST(BenchProgram, UnderALimitComparesAScanWithTheDiskAndWithMemory) {
  const Finished finished =
      run({"blindfetch-bench", "scheme", "--scheme", "xpir", "--size", "16MiB", "--memory", "32MiB",
           "--device", "cpu", "--rounds", "1", "--json"});
  ASSERT_EQ(finished.code, 0) << finished.err;
  const auto result = nlohmann::json::parse(finished.out);
  EXPECT_GT(result.at("disk_bytes"), 0);
  EXPECT_NEAR(result.at("pass_over_slower").get<double>() *
                  std::max(result.at("disk_read_ms"), result.at("resident_pass_ms")).get<double>(),
              result.at("pass_ms"), 1e-6);
}

}  // namespace
}  // namespace blindfetch::testing
