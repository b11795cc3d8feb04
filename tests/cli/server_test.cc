// `blindfetch-server` as users run it.
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/sizes.h"
#include "kernels/cuda/cuda_device.h"
#include "tests/cli/expect.h"
#include "tests/support/databases.h"

namespace blindfetch::testing {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;

class ServerProgram : public ::testing::Test {
 protected:
  static Finished server(Command arguments, std::string_view input = "") {
    arguments.insert(arguments.begin(), "blindfetch-server");
    return run(arguments, input);
  }

  static Finished serve(Command arguments) {
    arguments.insert(arguments.begin(), {"serve", "--listen", "127.0.0.1:0"});
    return server(arguments);
  }

  // Written piece by piece, since a child's peak memory counts its parent's at the fork.
  std::string large_list(size_t rows) const {
    const std::string path = folder_ / "large.txt";
    std::ofstream file(path);
    for (size_t i = 0; i < rows; ++i) file << "a key that is some forty bytes long " << i << '\n';
    return path;
  }

  Folder folder_;
  std::string input_ = folder_.write("t.csv", numbered_csv(1000));
  std::string database_ = folder_ / "t.bfdb";
};

TEST_F(ServerProgram, BuildsInspectsVerifiesAndServes) {
  const Finished built = server({"build", input_, "-o", database_});
  EXPECT_EQ(built.code, 0);
  EXPECT_THAT(built.out, HasSubstr("look-up"));
  EXPECT_EQ(built.err, "");
  const json shape = json::parse(server({"inspect", database_, "--json"}).out);
  EXPECT_EQ(shape.at("record_count"), 1000);
  EXPECT_EQ(shape.at("file_bytes"), std::filesystem::file_size(database_));
  EXPECT_THAT(server({"verify", database_}).out, HasSubstr(shape.at("version").get<std::string>()));

  Served served({database_, "--scheme", "lwe", "--isa", "portable", "--threads", "2"});
  EXPECT_EQ(served.client({"get", "key999"}).out, "key:   key999\nvalue: value999\n");
  served.process.signal(SIGINT);
  const Finished stopped = served.process.wait();
  EXPECT_EQ(stopped.code, 0);
  EXPECT_EQ(stopped.out, "listening on " + served.address + '\n');
  EXPECT_THAT(stopped.err, ::testing::Not(HasSubstr("key999")));
}

TEST_F(ServerProgram, AFailedBuildLosesNothing) {
  ASSERT_EQ(server({"build", input_, "-o", database_}).code, 0);
  const std::string before = read_file(database_);
  expect_error(server({"build", folder_ / "gone.csv", "-o", database_}), 2, "gone.csv: No such");
  expect_error(server({"build", input_, "-o", database_, "--key", "id"}), 2, "no column \"id\"");
  expect_error(server({"build", "-", "-o", database_}, "a,b\n1\n"), 2, "line 2");
  expect_error(server({"build", input_, "-o", database_, "--slot-size", "big"}), 2, "--slot-size");
  expect_error(server({"build", database_, "-o", folder_ / "again"}), 2, "database already");
  expect_error(server({"build", input_, "-o", input_}), 2, "the input itself");
  expect_error(server({"build", input_, "-o", "/dev/stdout"}), 2, "a regular file");
  EXPECT_EQ(read_file(database_), before);
  EXPECT_EQ(read_file(input_), numbered_csv(1000));
  EXPECT_THAT(folder_.names(), ::testing::ElementsAre("t.bfdb", "t.csv"));
}

TEST_F(ServerProgram, ADamagedDatabaseIsNeverServed) {
  ASSERT_EQ(server({"build", input_, "-o", database_}).code, 0);
  flip_bit(database_, 9000);
  expect_error(server({"verify", database_}), 4, "damaged in the block at offset 8192");
  expect_error(serve({database_}), 4, "damaged in the block at offset 8192");
  std::filesystem::resize_file(database_, 9000);
  expect_error(server({"inspect", database_}), 4, "truncated");
  expect_error(serve({database_}), 4, "truncated");
  expect_error(server({"inspect", input_}), 2, "not a blindfetch database");
}

TEST_F(ServerProgram, RefusesToStartWrongly) {
  const Served first({input_, "--scheme", "trivial"});
  expect_error(server({"serve", input_, "--listen", first.address}), 3, "already in use");
  expect_error(serve({folder_ / "gone"}), 2, "gone: No such");
  expect_error(serve({input_, "--scheme", "rot13"}), 2, "unknown scheme \"rot13\"");
  expect_error(serve({input_, input_}), 2, "two databases");
  expect_error(serve({input_, "--threads", "0"}), 2, "--threads");
  expect_error(serve({input_, "--max-queue", "1MiB"}), 2, "at least 256 MiB");
  expect_error(serve({input_, "--security", "100"}), 2, "--security");
  expect_error(serve({input_, "--scheme", "lwe", "--security", "192"}), 2, "choose xpir or seal");
  expect_error(serve({input_, "--scheme", "lwe", "--dynamic"}), 2, "applies to xpir and seal");
  expect_error(serve({input_, "--scheme", "seal", "--dimensions", "4"}), 2, "from 1 to 3");
  expect_error(serve({input_, "--scheme", "seal", "--plaintext-bits", "21", "--aggregation", "1"}),
               2, "fail to decode");
}

TEST_F(ServerProgram, APartyWritesNoCore) {
  rlimit own{};
  ASSERT_EQ(getrlimit(RLIMIT_CORE, &own), 0);
  if (own.rlim_max == 0) GTEST_SKIP() << "no process here may write a core";
  for (const Command& flags :
       std::vector<Command>{{"--party", "1/2"}, {"--party", "2/2", "--scheme", "lwe,chor"}}) {
    const Served served(Command{input_} + flags);
    EXPECT_THAT(read_file(concat("/proc/", served.process.id(), "/limits")),
                ::testing::ContainsRegex("core file size +0 +0 "));
  }
}

TEST_F(ServerProgram, AsAContainersFirstProcessItStopsWhileItPrepares) {
  const Command contained{"/usr/bin/unshare", "--map-root-user", "--pid", "--kill-child"};
  if (run(contained + Command{"true"}).code != 0) GTEST_SKIP() << "no namespaces here";
  const std::string pipe = folder_ / "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  Process outer(contained + Command{program_path("blindfetch-server"), "serve", pipe, "--listen",
                                    "127.0.0.1:0"});
  const std::ofstream silent(pipe);  // opens once the server reads it
  const pid_t inner =
      std::stoi(read_file(concat("/proc/", outer.id(), "/task/", outer.id(), "/children")));
  ASSERT_EQ(kill(inner, SIGTERM), 0);
  EXPECT_EQ(outer.wait().code, 128 + SIGTERM);
}

TEST_F(ServerProgram, AskingForAMissingGpuIsFatal) {
  if (gpu_count() > 0) GTEST_SKIP() << "this machine has a GPU";
  expect_error(serve({input_, "--device", "cuda"}), 3, "CUDA");
}

TEST_F(ServerProgram, BuildMemoryDoesNotGrowWithTheInput) {
  const Finished small = server({"build", large_list(600000), "-o", database_});
  const Finished large = server({"build", large_list(2400000), "-o", database_});
  ASSERT_EQ(large.code, 0);
  EXPECT_GT(std::filesystem::file_size(database_), 100 * kMiB);
  EXPECT_LT(large.peak_rss_bytes, small.peak_rss_bytes + (8 * kMiB));
}

TEST_F(ServerProgram, ShowsProgressOnATerminalOnly) {
  const Command command{"blindfetch-server", "build", large_list(3000000), "-o", database_};
  EXPECT_THAT(Process(command, "", ErrorStream::kTerminal).wait().err,
              ::testing::ContainsRegex("ing: [0-9]+%"));
  EXPECT_EQ(run(command).err, "");
}

TEST(TreePrograms, ServeAtFullStrength) {
  const Folder folder;
  const Served served(
      {folder.write("t.csv", numbered_csv(300)), "--scheme", "paillier,dj", "--children", "4"});
  for (const char* scheme : {"paillier", "dj"}) {
    EXPECT_EQ(served.client({"get", "key217", "--scheme", scheme}).out,
              "key:   key217\nvalue: value217\n");
  }
  const Finished timed =
      run({"blindfetch-bench", "tree", "--items", "64", "--rounds", "1", "--json"});
  EXPECT_EQ(json::parse(timed.out).at("ciphertext_bits"), 38912);
}

}  // namespace
}  // namespace blindfetch::testing
