// `blindfetch-bench` as users run it. No test here judges a time.
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <set>

#include "tests/cli/expect.h"

namespace blindfetch::testing {
namespace {

using nlohmann::json;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(BenchProgram, PrintsAListOfHashesThatBuilds) {
  const Folder folder;
  const Finished list = run({"blindfetch-bench", "hashes", "30000"});
  const Finished built =
      run({"blindfetch-server", "build", "-", "-o", folder / "list.bfdb"}, list.out);
  EXPECT_THAT(built.out, HasSubstr("30000 sha1 hashes")) << built.err;
}

TEST(BenchProgram, ReportsItsFigures) {
  const Finished finished = run({"blindfetch-bench", "scheme", "--scheme", "lwe", "--size", "4MiB",
                                 "--slot-size", "1KiB", "--batch", "3", "--json"});
  ASSERT_EQ(finished.code, 0) << finished.err;
  const json result = json::parse(finished.out);
  for (const char* field : {"ms_per_query", "plain_read_ms", "prepare_s", "client_ms", "bytes_up",
                            "bytes_down", "peak_rss_bytes", "share_of_peak"}) {
    EXPECT_GT(result.at(field), 0) << field;
  }
  EXPECT_TRUE(result.at("device").is_string() && result.at("isa").is_string());

  const Finished kernels = run({"blindfetch-bench", "kernels", "--size", "1MiB", "--json"});
  EXPECT_GT(json::parse(kernels.out).at("kernels").at(0).at("gb_per_s"), 0);
  expect_error(run({"blindfetch-bench", "scheme", "--size", "1"}), 2, "--size");
}

TEST(BenchProgram, TimesAPoolAndSweepsTheNumberOfRecords) {
  const Finished pooled = run({"blindfetch-bench", "scheme", "--scheme", "cip", "--size", "1MiB",
                               "--pool", "20", "--rounds", "2", "--json"});
  EXPECT_EQ(json::parse(pooled.out).at("pool"), 20);
  EXPECT_GT(json::parse(pooled.out).at("ms_per_pair"), 0);

  const Finished swept = run({"blindfetch-bench", "sweep", "--from", "14", "--to", "16", "--rounds",
                              "1", "--link", "8", "--json"});
  const json points = json::parse(swept.out).at("points");
  ASSERT_EQ(points.size(), 6);
  EXPECT_GT(points[5].at("key_bytes"), 0);
  for (const json& point : points) {
    const auto at = [&](const char* name) { return point.at(name).get<double>(); };
    EXPECT_NEAR(at("online_ms"), at("server_ms") + at("client_ms") + (at("bytes") / 1e3), 1e-6);
    EXPECT_NEAR(at("with_keys_ms"), at("online_ms") + (at("key_bytes") / 1e3), 1e-6);
  }
}

Command served_briefly() {
  return {"blindfetch-bench", "served", "--device", "cpu", "--seconds", "0.06"};
}

// These have a preamble, keys, two parties, a handshake, and no query at all.
TEST(BenchProgram, ServedChecksRepliesAndMeasuresBothServers) {
  for (const char* scheme : {"lwe", "seal", "chor", "cip", "trivial"}) {
    SCOPED_TRACE(scheme);
    const Finished finished = run(served_briefly() + Command{"--scheme", scheme, "--size", "64KiB",
                                                             "--streams", "2", "--json"});
    ASSERT_EQ(finished.code, 0) << finished.err;
    const json result = json::parse(finished.out);
    for (const char* field :
         {"lookups_per_s", "p50_ms", "p99_ms", "server_cpu_ms", "null_lookups_per_s", "null_p50_ms",
          "null_cpu_ms", "bytes_up", "bytes_down", "peak_threads", "checked"}) {
      EXPECT_GT(result.at(field), 0) << field;
    }
    EXPECT_EQ(result.at("slot_size"), 264);
    EXPECT_EQ(result.at("simulated"), false);
  }
}

// A server allows 128 streams on a connection, and by default 1,024 in all.
TEST(BenchProgram, ServedTakesAListOfStreamsAndDrawsIt) {
  const Command listed = served_briefly() + Command{"--scheme",      "chor", "--size",      "64KiB",
                                                    "--record-size", "100",  "--slot-size", "1KiB"};
  const Finished finished = run(listed + Command{"--streams", "1,1100", "--json"});
  ASSERT_EQ(finished.code, 0) << finished.err;
  const json points = json::parse(finished.out);
  ASSERT_EQ(points.size(), 2);
  EXPECT_EQ(points[1].at("streams"), 1100);
  EXPECT_GE(points[1].at("lookups"), 3 * 1100);
  EXPECT_EQ(points[1].at("slot_size"), 1024);

  if (run({"/usr/bin/env", "gnuplot", "--version"}).code != 0) GTEST_SKIP() << "no gnuplot";
  const Folder folder;
  const std::string chart = folder / "latency.svg";
  EXPECT_THAT(run(listed + Command{"--streams", "1,4", "-o", chart}).out,
              HasSubstr("share_of_null"));
  EXPECT_THAT(read_file(chart), HasSubstr("null server, p99"));
}

TEST(BenchProgram, ASimulatedDeviceSaysSoAndChecksNoReply) {
  const Command simulated{"--device", "simulated", "--size", "1MiB"};
  const Command served = Command{"blindfetch-bench", "served", "--seconds", "0.06"} + simulated;
  const Finished finished = run(served + Command{"--json"});
  ASSERT_EQ(finished.code, 0) << finished.err;
  const json result = json::parse(finished.out);
  EXPECT_EQ(result.at("simulated"), true);
  EXPECT_EQ(result.at("checked"), 0);
  EXPECT_GT(result.at("gpu_bytes"), 0);
  expect_error(run(Command{"blindfetch-bench", "scheme"} + simulated), 2, "simulated");

  if (run({"/usr/bin/env", "gnuplot", "--version"}).code != 0) GTEST_SKIP() << "no gnuplot";
  const Folder folder;
  const std::string chart = folder / "latency.svg";
  EXPECT_THAT(run(served + Command{"-o", chart}).out, HasSubstr("a simulation of an H100"));
  EXPECT_THAT(read_file(chart), HasSubstr("simulated H100: nothing was computed"));
}

TEST(BenchProgram, ServedNamesTheCauseOfAFailure) {
  const Command served = served_briefly();
  expect_error(run(served + Command{"--streams", "1,0"}), 2, "--streams");
  expect_error(run(served + Command{"--scheme", "nope"}), 2, "nope");
  expect_error(run(served + Command{"--size", "100"}), 2, "--record-size");
  expect_error(run(served + Command{"--size", "1MiB", "--slot-size", "100"}), 2, "--slot-size");
  // One of these look-ups fills the queue by itself.
  const Command large{"--size", "4MiB", "--record-size", "256KiB", "--streams", "16"};
  expect_error(run(served + large + Command{"--max-queue", "1MiB"}), 3, "queue is full");
}

std::set<std::string> values_of(const json& rows, const char* field) {
  std::set<std::string> values;
  for (const json& row : rows) values.insert(row.at(field));
  return values;
}

TEST(BenchProgram, AReportHasEachPointOrSaysWhyNot) {
  const Folder folder;
  const std::string results = folder / "it's \"here\"/results";
  const Finished finished = run({"blindfetch-bench", "report", "--scheme", "lwe,cip,dj,lwe",
                                 "--size", "4MiB,2MiB", "--slot-size", "1KiB", "--batch", "2,1",
                                 "--rounds", "1", "--device", "cpu", "--json", "-o", results});
  ASSERT_EQ(finished.code, 0) << finished.err;
  const json report = json::parse(finished.out);
  EXPECT_EQ(report, json::parse(read_file(results + "/report.json")));
  EXPECT_THAT(read_file(results + "/report.txt"), HasSubstr("reads_per_query"));
  EXPECT_THAT(values_of(report.at("points"), "scheme"), ElementsAre("cip", "lwe"));
  EXPECT_EQ(report.at("points").size(), 8);
  EXPECT_THAT(values_of(report.at("skipped"), "scheme"), ElementsAre("dj"));
  for (const char* limit : {"read_gb_per_s", "peak_products_per_s", "disk_gb_per_s"}) {
    EXPECT_GT(report.at("limits").at(0).at(limit), 0) << limit;
  }
  EXPECT_GT(report.at("whole_get").at(0).at("get_ms"), 0);
  if (std::filesystem::exists(program_path("blindfetch-baselines"))) {
    EXPECT_THAT(values_of(report.at("baselines"), "library"),
                ElementsAre("ISA-L", "M4RI", "NTL", "oneDNN"));
  } else {
    EXPECT_THAT(report.at("notes").dump(), HasSubstr("no baselines"));
  }
  if (run({"/usr/bin/env", "gnuplot", "--version"}).code != 0) GTEST_SKIP() << "no gnuplot";
  EXPECT_THAT(read_file(results + "/batch.svg"), HasSubstr("multiply peak"));
  EXPECT_THAT(read_file(results + "/traffic.svg"), HasSubstr("2 MiB in slots of 1 KiB"));
}

TEST(BenchProgram, AReportRefusesAMistakeBeforeAnyWork) {
  const Command report{"blindfetch-bench", "report"};
  expect_error(run(report + Command{"--scheme", "lwe,nope"}), 2, "nope");
  expect_error(run(report + Command{"--size", "1GiB,big"}), 2, "--size");
  expect_error(run(report + Command{"--size", "1GiB,1KiB"}), 2, "--slot-size");
  expect_error(run(report + Command{"--batch", "1,0"}), 2, "--batch");
  expect_error(run(report + Command{"--patience", "nan"}), 2, "not a number");
  expect_error(run(report + Command{"--device", "tpu"}), 2, "--device");
  expect_error(run(report + Command{"--isa", "sse"}), 2, "sse");
  expect_error(run(report + Command{"-o", "/dev/null/results"}), 2, "folder");
}

}  // namespace
}  // namespace blindfetch::testing
