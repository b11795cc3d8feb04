// The two files of a database with a delta, as the programs write, copy, serve and lose them.
#include <sys/resource.h>

#include <csignal>
#include <list>

#include "planner/lookup_price.h"
#include "tests/defaults/fixture.h"
#include "tests/support/local_server.h"

namespace blindfetch::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::AnyOfArray;
using ::testing::ElementsAre;
using ::testing::EndsWith;

class DeltaFiles : public Defaults {
 protected:
  DeltaFiles() { build("t.csv", numbered_csv(3000)); }

  Command set(const std::string& key, const std::string& value) const {
    return {"blindfetch-server",
            "update",
            database_,
            "--delta",
            "--upsert",
            inputs_.write(key + value + ".csv", concat("key,value\n", key, ',', value, '\n'))};
  }

  static Command with_fault(const std::string& fault, size_t at, Command command) {
    command[0] = program_path(command[0]);
    return Command{"/usr/bin/env", "LD_PRELOAD=" FAULTS, "FAULT=" + fault,
                   concat("FAULT_AT=", at)} +
           command;
  }

  std::string version() const {
    const Snapshot snapshot = Snapshot::open(database_);
    snapshot.base->verify();
    snapshot.top().verify();
    return snapshot.manifest().version();
  }

  std::string base_file() const { return inspect().at("delta").at("base_file"); }

  static std::string value(const Served& served, const std::string& key) {
    const Finished got = served.client({"get", key, "--json"});
    return got.code == 0 ? nlohmann::json::parse(got.out)["records"][0]["value"].get<std::string>()
                         : got.err;
  }

  // After a fault at each change that the command makes, the database is whole, and running the
  // command again ends where it would have.
  void expect_atomic(const Command& command, std::vector<std::string> between = {}) {
    const Folder saved;
    fs::copy(folder_.path(), saved.path());
    between.push_back(version());
    ASSERT_EQ(run(command).code, 0);
    const std::string last = between.emplace_back(version());
    ASSERT_NE(last, between[between.size() - 2]);
    const std::vector<std::string> names = folder_.names();
    for (const std::string fault : {"kill", "full"}) {
      for (size_t at = 1;; ++at) {
        SCOPED_TRACE(concat(fault, " at ", at));
        for (const std::string& name : folder_.names()) fs::remove_all(folder_ / name);
        fs::copy(saved.path(), folder_.path());
        const Finished cut = run(with_fault(fault, at, command));
        ASSERT_THAT(version(), AnyOfArray(cut.code == 0 ? std::vector{last} : between));
        if (cut.err.find("(fault)") == std::string::npos) {
          EXPECT_GT(at, 6);
          break;
        }
        if (fault == "kill") {
          EXPECT_EQ(cut.code, -SIGKILL);
        }
        if (fault == "full" && cut.code != 0) {
          EXPECT_THAT(cut.err, HasSubstr("No space left"));
        }
        ASSERT_EQ(run(command).code, 0);
        ASSERT_EQ(version(), last);
        ASSERT_EQ(folder_.names(), names);
      }
    }
  }

  Folder inputs_;
};

TEST_F(DeltaFiles, AKillOrAFullDiskAtAnyWriteOfADeltaLeavesOneWholeVersion) {
  expect_atomic(set("key1", "first"));
  expect_atomic(set("key2", "second"));
}

TEST_F(DeltaFiles, SoDoesOneInACompactionAnUpdateOrABuildOverADelta) {
  Command plain = set("key3", "plain");
  std::erase(plain, "--delta");
  for (const Command& command :
       {Command{"blindfetch-server", "compact", database_},
        plain,
        {"blindfetch-server", "build", folder_ / "t.csv", "-o", database_}}) {
    ASSERT_EQ(run(set("key1", command[1])).code, 0);
    expect_atomic(command);
    EXPECT_THAT(folder_.names(), ElementsAre("live.bfdb", "t.csv"));
  }
}

TEST_F(DeltaFiles, SoDoesOneInADeltaThatCompactsByItself) {
  std::string upserts = "key,value\n";
  for (size_t i = 0; i < 3000; ++i) upserts += concat("key", i, ",a longer value\n");
  const Snapshot delta =
      with_changes(Snapshot::open(database_), "u.csv", upserts, "", {.price = lookup_price});
  expect_atomic({"blindfetch-server", "update", database_, "--delta", "--upsert",
                 inputs_.write("all.csv", upserts)},
                {delta.manifest().version()});
  EXPECT_FALSE(inspect().contains("delta"));
}

TEST_F(DeltaFiles, EachStepIsOnTheDiskBeforeTheNextAndBeforeItReturns) {
  EXPECT_THAT(run(with_fault("trace", 0, set("key1", "x"))).err,
              EndsWith("write sync unlink link sync-folder sync link rename sync-folder "));
  EXPECT_THAT(run(with_fault("trace", 0, {"blindfetch-server", "compact", database_})).err,
              EndsWith("write sync link rename sync-folder unlink "));
}

TEST_F(DeltaFiles, AServerThatIsKilledOrFillsItsDiskAtAnyWriteLosesNothing) {
  const Command options{database_, "--scheme", "xpir"};
  run(set("key1", "0"));
  Served({database_, "--scheme", "xpir"}).client({"info"});
  size_t round = 0;
  for (const std::string fault : {"kill", "full"}) {
    for (size_t at = 1;; ++at) {
      SCOPED_TRACE(concat(fault, " at ", at));
      Process server(with_fault(
          fault, at, Command{"blindfetch-server", "serve", "--listen", "127.0.0.1:0"} + options));
      const std::string address = server.address();  // its cache is warm, so it has written nothing
      const std::string latest = concat(++round);
      run(set("key1", latest));
      run({"blindfetch-server", "compact", database_});
      const std::string serving = "serving version " + short_version(version());
      const auto has = [&](const std::string& text) {
        return server.log().find(text) != std::string::npos;
      };
      await([&] { return has(serving) || (fault == "kill" && has("(fault)")); });
      if (fault == "full") {
        EXPECT_THAT(run({"blindfetch", "get", "key1", "--server", address}).out,
                    EndsWith(latest + '\n'));
      }
      EXPECT_EQ(value(Served(options), "key1"), latest);
      if (has("(fault)")) continue;
      EXPECT_GT(at, 3);
      break;
    }
  }
}

TEST_F(DeltaFiles, AMissingOrDamagedFileIsAnErrorAndNeverTheStaleRecord) {
  run(set("key1", "new"));
  const std::string base = base_file();
  const auto expect_refused = [&](int code, const std::string& cause, bool even_by_inspect) {
    expect_error(run({"blindfetch-server", "verify", database_}), code, cause);
    expect_error(run({"blindfetch-server", "serve", database_, "--listen", "127.0.0.1:0"}), code,
                 cause);
    expect_error(run({"blindfetch-server", "compact", database_}), code, cause);
    expect_error(run(set("key2", "x")), code, cause);
    if (even_by_inspect)
      expect_error(run({"blindfetch-server", "inspect", database_}), code, cause);
  };
  const std::string delta = read_file(database_);
  for (const uint64_t offset : {size_t{20}, size_t{4100}, delta.size() - 1}) {
    flip_bit(database_, offset);
    expect_refused(4, "damaged", offset != 4100);
    flip_bit(database_, offset);
  }
  fs::resize_file(database_, 5000);
  expect_refused(4, "truncated", true);
  fs::remove(database_);
  expect_refused(2, "cannot open", true);
  folder_.write("live.bfdb", delta);
  fs::rename(base, inputs_ / "base");
  expect_refused(4, "its base is missing; copy that file to " + base, true);
  run({"blindfetch-server", "build", inputs_.write("other.csv", numbered_csv(9)), "-o",
       inputs_ / "other"});
  fs::copy(inputs_ / "other", base);
  expect_refused(4, "is not the base", true);
  fs::rename(inputs_ / "base", base);
  expect_error(run({"blindfetch-server", "update", base, "--delete", "-"}), 2,
               "is the base of a delta");
  expect_error(run({"blindfetch-server", "build", folder_ / "t.csv", "-o", base}), 2,
               "is the base of a delta");
  EXPECT_EQ(value(Served({database_}), "key1"), "new");
}

TEST_F(DeltaFiles, AServerFollowsDeltasWithoutPreparingItsBaseAgainAndShowsThem) {
  const std::string metrics = free_address();
  Served served({database_, "--scheme", "xpir", "--metrics", metrics});
  const fs::path cache = fs::directory_iterator(database_ + ".cache")->path();
  fs::remove(cache);  // it would be written again
  for (const std::string key : {"key1", "key2"}) {
    EXPECT_THAT(run(set(key, "new")).out, HasSubstr("needs this file too"));
    served.process.await_log("serving version " + short_version(version()));
    EXPECT_EQ(value(served, key), "new");
  }
  EXPECT_FALSE(fs::exists(cache));
  const nlohmann::json inspected = inspect();
  const nlohmann::json info =
      nlohmann::json::parse(served.client({"info", "--json"}).out)["databases"][0];
  for (const nlohmann::json& shown : {inspected, info}) {
    EXPECT_EQ(shown.at("version"), to_hex(bytes_of(version())));
    EXPECT_EQ(shown.at("record_count"), 3000);
    EXPECT_EQ(shown.at("delta").at("keys"), 2);
    EXPECT_EQ(shown.at("delta").at("updates"), 2);
  }
  const nlohmann::json stats = nlohmann::json::parse(served.client({"get", "key1", "--stats"}).err);
  for (const char* name : {"bytes_up", "bytes_down"})
    EXPECT_EQ(stats[name], info["schemes"][0][name]);
  for (const char* command : {"verify", "inspect", "plan"}) {
    EXPECT_THAT(run({"blindfetch-server", command, database_}).out,
                HasSubstr("2 keys from 2 updates"));
  }
  EXPECT_THAT(http_get("http://" + metrics + "/metrics"),
              HasSubstr("blindfetch_database_delta_keys{database=\"live\"} 2\n"));
}

TEST_F(DeltaFiles, ACopyIsServedWhicheverFileComesFirst) {
  const std::string copy = inputs_ / "live.bfdb";
  fs::copy(database_, copy);
  Served served({copy, "--scheme", "trivial"});
  const auto bring = [&](const fs::path& file) {
    fs::copy(file, inputs_ / "arriving");
    fs::rename(inputs_ / "arriving", inputs_ / file.filename());
  };
  run(set("key1", "new"));
  bring(database_);
  served.process.await_log("its base is missing");
  bring(base_file());
  served.process.await_log("with a delta of 1 key");
  EXPECT_EQ(value(served, "key1"), "new");
}

TEST_F(DeltaFiles, ABuildLeavesTheBaseOfADatabaseThatWasMovedAway) {
  run(set("key1", "new"));
  const std::string base = base_file();
  fs::rename(database_, folder_ / "old.bfdb");
  expect_error(build("t.csv", numbered_csv(9)), 2, "move that with it");
  EXPECT_TRUE(fs::exists(base));
  EXPECT_EQ(build("t.csv", numbered_csv(9), {"--force"}).code, 0);
  EXPECT_FALSE(fs::exists(base));
}

TEST_F(DeltaFiles, AServerTriesAgainAVersionThatFailedToLoadForAPassingCause) {
  Served served({database_, "--scheme", "trivial", "--keep-previous", "600"});
  rlimit usual{};
  ASSERT_EQ(prlimit(served.process.id(), RLIMIT_NOFILE, nullptr, &usual), 0);
  const rlimit none{3, usual.rlim_max};
  ASSERT_EQ(prlimit(served.process.id(), RLIMIT_NOFILE, &none, nullptr), 0);
  run(set("key1", "new"));
  served.process.await_log("Too many open files");
  ASSERT_EQ(prlimit(served.process.id(), RLIMIT_NOFILE, &usual, nullptr), 0);
  served.process.await_log("with a delta");
  EXPECT_EQ(value(served, "key1"), "new");
}

TEST_F(DeltaFiles, ADeltaThatCannotBeCompactedCanStillBeMended) {
  const auto crowd = [](size_t from, const std::string& tail) {
    std::string rows;
    for (size_t i = 0; i < 100; ++i) rows += concat(from + i, ",1000000", tail, '\n');
    return rows;
  };
  const std::string value = ',' + std::string(100, 'x');
  build("t.csv", "a,b,v\n" + crowd(0, value), {"--range", "a,b", "--max-value", "1KiB", "--force"});
  const auto upsert = [&](const std::string& rows) {
    return update({"--delta", "--upsert", inputs_.write("u.csv", "a,b,v\n" + rows)});
  };
  Finished last = upsert(crowd(500, value));
  for (size_t i = 0; i < 20 && last.code == 0; ++i) last = upsert(concat(i, ',', i, ",y\n"));
  EXPECT_THAT(last.err, HasSubstr("compacting failed"));
  EXPECT_EQ(update({"--delta", "--force", "--delete", inputs_.write("gone", crowd(500, ""))}).code,
            0);
  EXPECT_FALSE(inspect().contains("delta"));
}

TEST_F(DeltaFiles, ACompactionMayLeaveNoRecordWithThePartitionsMember) {
  build("t.jsonl", "{\"k\":1,\"p\":2}\n{\"k\":2}\n{\"k\":3}\n",
        {"--key", "k", "--partition", "p", "--force"});
  ASSERT_EQ(update({"--delta", "--delete", inputs_.write("gone", "1\n")}).code, 0);
  EXPECT_EQ(run({"blindfetch-server", "compact", database_}).code, 0);
}

TEST_F(DeltaFiles, WritersAtTheSameTimeLoseNothing) {
  std::list<Process> writers;
  for (size_t i = 0; i < 12; ++i) {
    writers.emplace_back(set(concat("new", i), "x"));
    if (i % 3 == 1) writers.emplace_back(Command{"blindfetch-server", "compact", database_});
    EXPECT_EQ(Snapshot::open(database_).base->manifest().layout(), "table");
  }
  for (Process& writer : writers) EXPECT_EQ(writer.wait().code, 0);
  version();
  EXPECT_EQ(inspect().at("record_count"), 3012);
}

TEST_F(DeltaFiles, ADeltaKeepsTheSafeguardsAndFollowsALink) {
  expect_error(update({"--delta", "--delete", inputs_.write("gone", numbered_keys(1501))}), 2,
               "--force");
  const std::string real = database_;
  database_ = inputs_ / "link.bfdb";
  fs::create_symlink(real, database_);
  ASSERT_EQ(run(set("key1", "new")).code, 0);
  EXPECT_TRUE(fs::is_symlink(database_));
  EXPECT_EQ(version(), Snapshot::open(real).manifest().version());
  expect_error(build("t.csv", numbered_csv(1000)), 2, "from 3000 to 1000");
}

TEST_F(DeltaFiles, ListNamesThePartitions) {
  expect_error(Served({database_, "--scheme", "trivial"}).client({"list", "--partitions"}), 2,
               "has no partitions");
  build("t.csv", "key,value\na,GB\nb,GB\nc,FR\n", {"--partition", "value", "--force"});
  Served served({database_, "--scheme", "trivial"});
  EXPECT_EQ(served.client({"list", "--partitions"}).out, "           1  FR\n           2  GB\n");
  expect_error(served.client({"list"}), 2, "give --partitions");
  run(set("c", "\x1B[2J"));
  served.process.await_log("with a delta");
  EXPECT_EQ(
      served.client({"list", "--partitions", "--json"}).out,
      "{\"partition\": \"\\u001b[2J\", \"records\": 1}\n{\"partition\": \"GB\", \"records\": 2}\n");
  EXPECT_THAT(served.client({"list", "--partitions"}).out, Not(HasSubstr("\x1B")));
}

}  // namespace
}  // namespace blindfetch::testing
