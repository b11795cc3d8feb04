// Three ranks under the real mpirun, on this machine.
#include <gtest/gtest.h>

#include <csignal>
#include <fstream>
#include <future>
#include <nlohmann/json.hpp>

#include "tests/cli/expect.h"
#include "tests/support/local_server.h"

namespace blindfetch::testing {
namespace {

using ::testing::HasSubstr;

constexpr size_t kRecordBytes = 16376;

class Mpi : public ::testing::Test {
 protected:
  void build_records(size_t count, uint64_t seed = 1) {
    records_ = random_bytes(count * kRecordBytes, seed);
    ASSERT_EQ(run({"blindfetch-server", "build", folder_.write("records", records_),
                   "--record-size", concat(kRecordBytes), "-o", database_})
                  .code,
              0);
  }

  // Over TCP, as between machines.
  static Command mpirun() {
    return {"/usr/bin/env",
            "mpirun",
            "--allow-run-as-root",
            "--oversubscribe",
            "--bind-to",
            "none",
            "--mca",
            "btl",
            "self,tcp",
            "--mca",
            "btl_tcp_if_include",
            "lo",
            "--mca",
            "oob_tcp_if_include",
            "lo"};
  }

  static Command ranks(size_t count, const Command& options, const Command& wrapper = {}) {
    return Command{"-n", concat(count)} + wrapper +
           Command{program_path("blindfetch-server"), "serve", "--listen", "127.0.0.1:0"} + options;
  }

  // Each rank writes down its own id. Only root may read the environment of a server that holds
  // secrets.
  void start(const Command& options) {
    const Command noting{"/bin/sh", "-c", R"(echo $$ > "$0$OMPI_COMM_WORLD_RANK" && exec "$@")",
                         folder_ / "rank"};
    job_ = std::make_unique<Process>(mpirun() + ranks(3, Command{database_} + options, noting));
    address_ = job_->address();
    for (size_t rank = 0; rank < 3; ++rank)
      ids_[rank] = std::stoi(read_file(folder_ / concat("rank", rank)));
  }

  Finished get(size_t index, const Command& more = {}) const {
    return run(Command{"blindfetch", "get", concat(index), "--server", address_} + more);
  }

  bool is_record(const Finished& got, size_t index) const {
    return got.code == 0 && got.out == records_.substr(index * kRecordBytes, kRecordBytes);
  }

  // Look-ups go on meanwhile, and each is right or a failure that is safe to retry.
  Finished end_by(size_t rank, int signal) {
    auto asking = std::async(std::launch::async, [&] {
      Finished got;
      for (size_t i = 0; i < 5000 && is_record(got = get(i % 500), i % 500); ++i) {
        if (i == 2) kill(ids_[rank], signal);
      }
      return got;
    });
    const Finished ended = job_->wait();
    const Finished last = asking.get();
    EXPECT_EQ(last.code, 3) << last.err;
    EXPECT_EQ(last.out, "");
    for (const pid_t id : ids_) await([&] { return resident_bytes(id) == 0; });
    return ended;
  }

  Folder folder_;
  std::string database_ = folder_ / "records.bfdb";
  std::string records_;
  std::unique_ptr<Process> job_;
  std::string address_;
  std::array<pid_t, 3> ids_{};
};

TEST_F(Mpi, EveryRankFollowsDeltasAndACompaction) {
  ASSERT_EQ(run({"blindfetch-server", "build", "-", "-o", database_}, numbered_csv(100000)).code,
            0);
  const auto change = [&](const std::string& value) {
    std::string upserts = "key,value\n";
    for (size_t i = 0; i < 8000; ++i) upserts += concat("key", i, ',', value, '\n');
    run({"blindfetch-server", "update", database_, "--delta", "--upsert", "-"}, upserts);
  };
  const auto expect_value = [&](size_t versions, const std::string& value) {
    job_->await_log("serving version", versions);
    for (const auto& [key, its] : {std::pair("key1", value), {"key99999", "value99999"}}) {
      const Finished got = run({"blindfetch", "get", key, "--server", address_, "--stats"});
      EXPECT_THAT(got.out, ::testing::EndsWith(its + '\n'));
      EXPECT_LT(nlohmann::json::parse(got.err).at("bytes_down"),
                60000);  // the delta is not downloaded
    }
  };
  change("first");
  start({"--scheme", "lwe"});
  expect_value(1, "first");
  change("second");
  expect_value(2, "second");
  run({"blindfetch-server", "compact", database_});
  expect_value(3, "second");
}

TEST_F(Mpi, EachOfThreeRanksHoldsAboutAThird) {
  build_records(36000);
  const Command options{"--scheme", "lwe", "--no-cache"};
  const uint64_t alone = resident_bytes(Served(Command{database_} + options).process.id());
  start(options);
  for (const size_t index : {0, 17777, 35999}) EXPECT_TRUE(is_record(get(index), index));
  for (const pid_t id : ids_) {
    EXPECT_GT(resident_bytes(id), alone / 4);
    EXPECT_LT(resident_bytes(id), alone * 45 / 100);
  }
}

TEST_F(Mpi, SchemesGiveTheSameAnswersAcrossAReplacementAndARestart) {
  const Command options{"--scheme", "lwe,xpir,seal,fold,trivial,dpf,goldberg,cip,hybrid,raid,chor",
                        "--party"};
  build_records(200);
  start(options + Command{"1/2"});
  Served second(Command{database_, "--no-cache"} + options + Command{"2/2"});
  const auto expect_all = [&] {
    for (const std::string scheme : {"lwe", "xpir", "seal", "fold", "trivial"}) {
      EXPECT_TRUE(is_record(get(199, {"--scheme", scheme}), 199)) << scheme;
    }
    for (const std::string scheme : {"dpf", "goldberg", "cip", "hybrid", "raid", "chor"}) {
      EXPECT_TRUE(is_record(get(99, {"--scheme", scheme, "--server", second.address}), 99))
          << scheme;
    }
  };
  expect_all();
  build_records(300, 2);
  job_->await_log("serving version", 2);
  second.process.await_log("serving version", 2);
  expect_all();
  kill(ids_[0], SIGTERM);
  EXPECT_EQ(job_->wait().code, 0);
  start(options + Command{"1/2"});
  expect_all();
}

TEST_F(Mpi, ADeadRankEndsTheJob) {
  build_records(500);
  for (const size_t rank : {2, 0}) {
    start({"--scheme", "lwe"});
    EXPECT_NE(end_by(rank, SIGKILL).code, 0);
  }
}

TEST_F(Mpi, SoDoesOneThatHangs) {
  build_records(500);
  start({"--scheme", "lwe"});
  const Finished ended = end_by(1, SIGSTOP);
  EXPECT_EQ(ended.code, 3);
  EXPECT_THAT(ended.err, HasSubstr("rank 1 has stopped answering"));
}

TEST_F(Mpi, DamageToAnotherRanksCopyShowsInHealthUntilItIsMended) {
  build_records(200);
  const Folder other;
  const std::string whole = read_file(database_);
  const std::string copy = other.write("records.bfdb", whole);
  const Command options{"--scheme", "xpir", "--dynamic", "--dimensions", "1"};
  job_ = std::make_unique<Process>(mpirun() + ranks(1, Command{database_} + options) +
                                   Command{":"} + ranks(1, Command{copy} + options));
  address_ = job_->address();
  EXPECT_TRUE(is_record(get(7), 7));
  for (uint64_t offset = 5000; offset < 200000; offset += 4096) flip_bit(copy, offset);
  EXPECT_EQ(get(7).code, 4);
  job_->await_log("health says NOT_SERVING");

  other.write("records.bfdb", whole);
  std::ifstream children(concat("/proc/", job_->id(), "/task/", job_->id(), "/children"));
  for (pid_t id = 0; children >> id;) kill(id, SIGHUP);
  job_->await_log("can be read again");
  EXPECT_TRUE(is_record(get(7), 7));
}

TEST_F(Mpi, RanksThatDifferDoNotStart) {
  const Folder other;
  const std::string input = folder_.write("t.csv", numbered_csv(100));
  const auto expect_refusal = [&](const Command& options, const std::string& cause) {
    const Finished finished =
        run(mpirun() + ranks(2, {input, "--scheme", "lwe"}) + Command{":"} + ranks(1, options));
    EXPECT_EQ(finished.code, 2);
    EXPECT_THAT(finished.err, HasSubstr(cause));
    EXPECT_EQ(finished.out, "");
  };
  expect_refusal({other.write("t.csv", numbered_csv(101)), "--scheme", "lwe"}, "the same file");
  expect_refusal({input, "--scheme", "xpir"}, "the same options");
  expect_refusal({input, "--scheme", "xpir", "--client-driven"}, "leave it out under mpirun");
}

}  // namespace
}  // namespace blindfetch::testing
