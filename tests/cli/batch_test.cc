// Batch codes, as users of the programs and of the library meet them.
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "client/include/blindfetch/client.h"
#include "tests/cli/expect.h"
#include "tests/support/databases.h"

namespace blindfetch::testing {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;

class BatchProgram : public ::testing::Test {
 protected:
  static constexpr size_t kKeys = 200;

  void SetUp() override {
    const Finished built = run({"blindfetch-server", "build", input_, "--slot-size", "256",
                                "--batch", concat(kKeys), "-o", database_});
    ASSERT_EQ(built.code, 0) << built.err;
    EXPECT_THAT(built.out, HasSubstr("up to 200 keys at once"));
  }

  static uint64_t total_bytes(const json& costs) {
    return costs.at("bytes_up").get<uint64_t>() + costs.at("bytes_down").get<uint64_t>();
  }

  // Gets that many keys, checks the answers, and returns the bytes that were moved.
  static uint64_t moved(const Served& served, size_t count, const Command& options = {}) {
    std::string keys;
    std::string expected;
    for (size_t i = 0; i < count; ++i) {
      const size_t row = i * 7919 % 60000;
      keys += concat("key", row, '\n');
      expected += concat(R"({"key": "key)", row, R"(", "found": true, "records": [{"key": "key)",
                         row, R"(", "value": "value)", row, "\"}]}\n");
    }
    const Finished finished =
        served.client(Command{"get", "--keys-from", "-", "--json", "--stats"} + options, keys);
    EXPECT_EQ(finished.code, 0) << finished.err;
    EXPECT_EQ(finished.out, expected);
    return total_bytes(json::parse(finished.err));
  }

  Folder folder_;
  std::string input_ = folder_.write("t.csv", numbered_csv(60000));
  std::string database_ = folder_ / "t.bfdb";
};

TEST_F(BatchProgram, GetMovesWhatPlanAndInfoSaid) {
  const Finished planned =
      run({"blindfetch-server", "plan", database_, "--scheme", "lwe", "--json"});
  const json plan = json::parse(planned.out);
  EXPECT_EQ(plan.at("batch_keys"), kKeys);
  const json& lwe = plan.at("schemes").at(0);
  EXPECT_GT(lwe.at("batch").at("memory_bytes"), lwe.at("memory_bytes"));

  const Served served({database_, "--scheme", "lwe", "--no-cache"});
  EXPECT_THAT(served.client({"info"}).out, HasSubstr("a batch: "));
  EXPECT_EQ(moved(served, 1), total_bytes(lwe));
  EXPECT_EQ(moved(served, kKeys), total_bytes(lwe.at("batch")));
  EXPECT_EQ(moved(served, kKeys + 1), total_bytes(lwe.at("batch")) + total_bytes(lwe));

  // Single look-ups would pass this limit.
  std::vector<std::string> keys(kKeys, "key7");
  keys[1] = "absent";
  const std::vector<Result> results =
      get_many(keys, {.servers = {served.address},
                      .max_download = lwe.at("batch").at("bytes_down"),
                      .no_cache = true});
  EXPECT_EQ(results.back().records.at(0).at("value"), "value7");
  EXPECT_FALSE(results[1].found);
}

TEST_F(BatchProgram, TwoPartiesAnswerABatch) {
  const Served first({database_, "--party", "1/2", "--allow-swap"});
  const Served second({database_, "--party", "2/2", "--allow-swap"});
  const Command other{"--server", second.address, "--scheme", "goldberg"};
  EXPECT_LT(moved(first, kKeys, other), kKeys * moved(first, 1, other) / 2);
  EXPECT_LE(moved(first, kKeys, {"--server", second.address}), moved(first, kKeys, other));
}

TEST_F(BatchProgram, AServerWithoutRoomDoesNotStart) {
  const Finished refused = run({"blindfetch-server", "serve", database_, "--scheme", "lwe",
                                "--listen", "127.0.0.1:0", "--memory", "200MiB"});
  EXPECT_NE(refused.code, 0);
  EXPECT_THAT(refused.err, ::testing::ContainsRegex("needs [0-9.]+ .iB of memory, of which"));
}

TEST_F(BatchProgram, TheOptionIsForInputsAndSaysSo) {
  const Command plan{"blindfetch-server", "plan", "--scheme", "trivial", "--json", "--batch"};
  EXPECT_EQ(json::parse(run(plan + Command{"4", input_}).out).at("batch_keys"), 4);
  EXPECT_EQ(run(plan + Command{"200", database_}).err, "");
  EXPECT_THAT(run(plan + Command{"4", database_}).err, HasSubstr("--batch 4 does not apply"));
}

TEST_F(BatchProgram, ADownloadHasNoBucketsAndIsCached) {
  const Served served({database_, "--scheme", "trivial"});
  const Command cached{"/usr/bin/env",
                       "XDG_CACHE_HOME=" + (folder_ / "cache"),
                       program_path("blindfetch"),
                       "get",
                       "key7",
                       "--stats",
                       "--server",
                       served.address};
  EXPECT_LT(total_bytes(json::parse(run(cached).err)), std::filesystem::file_size(database_) / 3);
  const Finished again = run(cached);
  EXPECT_THAT(again.out, HasSubstr("value7"));
  EXPECT_EQ(total_bytes(json::parse(again.err)), 0);
}

TEST(BatchPasswords, ShareOneQuery) {
  const Folder folder;
  const Served served({folder.write("h.txt", "5BAA61E4C9B93F3F0682250B6CF8331B7EE68FD8:42\n"),
                       "--batch", "3", "--scheme", "lwe"});
  const auto bytes_up = [&](std::string_view passwords, std::string_view counts) {
    const Finished finished = served.client({"password", "--stats"}, passwords);
    EXPECT_EQ(finished.out, counts);
    return json::parse(finished.err).at("bytes_up").get<uint64_t>();
  };
  const uint64_t three = bytes_up("other\npassword\npassword\n", "0\n42\n42\n");
  EXPECT_EQ(bytes_up("a\nb\nc\n", "0\n0\n0\n"), three);
  EXPECT_LT(three, 2 * bytes_up("password\n", "42\n"));
}

TEST(BatchBenchmark, PutsACodeBesideAQueryAKey) {
  const Finished finished = run({"blindfetch-bench", "batch", "--scheme", "lwe", "--size", "1MiB",
                                 "--keys", "3", "--rounds", "1", "--json"});
  ASSERT_EQ(finished.code, 0) << finished.err;
  const json rows = json::parse(finished.out);
  ASSERT_EQ(rows.size(), 2);
  EXPECT_EQ(rows[1].at("way"), "batch code");
  EXPECT_LT(rows[1].at("bytes_up"), rows[0].at("bytes_up"));
  EXPECT_GT(rows[1].at("reads"), 0);
  expect_error(run({"blindfetch-bench", "batch", "--scheme", "xpir", "--size", "1MiB", "--keys",
                    "3", "--rounds", "1"}),
               2, "offers no batches");
}

}  // namespace
}  // namespace blindfetch::testing
