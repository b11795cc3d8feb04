// Changing a database under a running server, and being killed while doing so.
#include <gtest/gtest.h>

#include <csignal>
#include <list>
#include <nlohmann/json.hpp>
#include <thread>

#include "base/error.h"
#include "base/stopwatch.h"
#include "tests/cli/expect.h"
#include "tests/support/databases.h"

namespace blindfetch::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;

class Replacement : public ::testing::Test {
 protected:
  static void build(const std::string& path, const std::string& text) {
    ASSERT_EQ(run({"blindfetch-server", "build", "-", "-o", path}, text).code, 0);
  }

  static std::string value(const Served& server) {
    return nlohmann::json::parse(server.client({"get", "a", "--json"}).out)
        .at("records")
        .at(0)
        .at("v");
  }

  Folder folder_;
  std::string path_ = folder_ / "t.bfdb";
};

TEST_F(Replacement, FollowsBuildsAndUpdatesAndOutlivesBadFiles) {
  build(path_, "k,v\na,1\n");
  Served server({path_, "--scheme", "xpir", "--dynamic"});
  build(path_, "k,v\na,2\n");
  server.process.await_log("t: serving version", 2);
  EXPECT_EQ(value(server), "2");

  build(folder_ / "damaged", "k,v\na,3\n");
  flip_bit(folder_ / "damaged", 4100);
  fs::rename(folder_ / "damaged", path_);
  server.process.await_log("is damaged in the block at offset 4096");
  fs::rename(folder_.write("text", "k,v\na,4\n"), path_);
  server.process.await_log("is not a blindfetch database");
  fs::remove(path_);
  server.process.await_log("t: still serving version", 3);
  EXPECT_EQ(value(server), "2");

  build(path_, "k,v\na,5\n");
  const Finished updated =
      run({"blindfetch-server", "update", path_, "--upsert", "-"}, "k,v\na,6\n");
  EXPECT_THAT(updated.out, HasSubstr("0 added, 1 replaced"));
  server.process.await_log("serving version " +
                           updated.out.substr(updated.out.find("version") + 10, 12));
  EXPECT_EQ(value(server), "6");
}

TEST_F(Replacement, RebuildsAnInputOnSighup) {
  const std::string input = folder_.write("t.csv", "k,v\na,1\n");
  folder_.write("tree/a", "old");
  Served server({input, folder_ / "tree", "--scheme", "trivial"});
  folder_.write("tree/a", "new");
  server.process.signal(SIGHUP);
  server.process.await_log("t: unchanged");
  server.process.await_log("tree: serving version", 2);
  EXPECT_EQ(server.client({"get", "a", "--db", "tree"}).out, "new");

  fs::rename(folder_.write("next", "k,v\na,2\n"), input);
  server.process.signal(SIGHUP);
  server.process.await_log("t: serving version", 2);
  EXPECT_EQ(server.client({"get", "a", "--db", "t"}).out, "k: a\nv: 2\n");
}

TEST_F(Replacement, UpdatesAtTheSameTimeLoseNothing) {
  build(path_, numbered_csv(50000));
  std::list<Process> updates;
  for (size_t i = 0; i < 4; ++i) {
    updates.emplace_back(Command{"blindfetch-server", "update", path_, "--upsert", "-"},
                         concat("key,value\nnew", i, ",x\n"));
  }
  for (Process& update : updates) EXPECT_EQ(update.wait().code, 0);
  EXPECT_EQ(Database(File::open(path_)).manifest().record_count(), 50004);
}

TEST_F(Replacement, AKillAtAnyMomentLeavesOneWholeVersion) {
  const std::string input = folder_.write("next.csv", numbered_csv(40000));
  build(folder_ / "old", numbered_csv(30000));
  for (const Command& command : {Command{"blindfetch-server", "build", input, "-o", path_},
                                 {"blindfetch-server", "update", path_, "--upsert", input}}) {
    const auto restore = [&] {
      fs::copy_file(folder_ / "old", path_, fs::copy_options::overwrite_existing);
    };
    restore();
    const Stopwatch whole;
    ASSERT_EQ(run(command).code, 0);
    const std::chrono::duration<double> length(whole.seconds());
    size_t killed = 0;
    for (int step = 0; step < 40; ++step) {
      restore();
      Process process(command);
      std::this_thread::sleep_for(length * step / 36);
      process.signal(SIGKILL);
      killed += process.wait().code == -SIGKILL ? 1 : 0;
      const Database database(File::open(path_));
      database.verify();
      EXPECT_THAT(database.manifest().record_count(), ::testing::AnyOf(30000, 40000));
    }
    EXPECT_GT(killed, 0);
    ASSERT_EQ(run(command).code, 0);
    EXPECT_THAT(folder_.names(), ::testing::ElementsAre("next.csv", "old", "t.bfdb"));
  }
}

TEST(LoadProgram, NoLookupFailsOrIsWrongAcrossReplacements) {
  const Finished finished =
      run({"blindfetch-bench", "load", "--size", "1MiB", "--slot-size", "1KiB", "--clients", "4",
           "--seconds", "1", "--replacements", "6", "--json"});
  ASSERT_EQ(finished.code, 0) << finished.err;
  const auto result = nlohmann::json::parse(finished.out);
  EXPECT_GE(result.at("lookups"), 4);
  EXPECT_EQ(result.at("failed"), 0);
  EXPECT_EQ(result.at("wrong"), 0);
  EXPECT_LE(result.at("p50_ms"), result.at("p99_ms"));
  EXPECT_FALSE(result.at("batch_sizes").empty());
}

}  // namespace
}  // namespace blindfetch::testing
