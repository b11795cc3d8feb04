// `--config`, `--help` and `--version`.
#include <gtest/gtest.h>

#include "base/error.h"
#include "tests/cli/expect.h"
#include "tests/support/databases.h"

namespace blindfetch::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class ConfigPrograms : public ::testing::Test {
 protected:
  Command config(const std::string& text) const {
    return {"--config", folder_.write("c.toml", text)};
  }

  Folder folder_;
  std::string input_ = folder_.write("a table.csv", numbered_csv(1000));
};

TEST_F(ConfigPrograms, AFileAloneStartsAServerAndAsksIt) {
  Process server(
      Command{"blindfetch-server", "serve"} +
      config(
          concat("\xEF\xBB\xBF# comment\r\nDB_OR_INPUT = [\"", input_, "\"]\r\n",
                 "key = \"value\"  # not the first\r\nlisten = \"127.0.0.1:0\"\r\n",
                 "scheme = [\"xpir\", \"trivial\"]\r\ndynamic = true\r\nmemory = \"200MiB\"\r\n")));
  const Command client =
      config(concat("server = \"", server.address(), "\"\njson = true\nstats = true\n",
                    "[get]\nscheme = \"xpir\"\n[info]\njson = false\n"));
  EXPECT_THAT(server.log(), HasSubstr("within 200 MiB"));
  const Finished got = run(Command{"blindfetch", "get", "value3"} + client);
  EXPECT_THAT(got.out, HasSubstr(R"("key": "key3")"));
  EXPECT_THAT(got.err, HasSubstr("xpir"));
  EXPECT_THAT(run(Command{"blindfetch", "info"} + client).out, HasSubstr("computes on"));
  EXPECT_THAT(run(Command{"blindfetch", "get", "value3", "--scheme", "trivial"} + client).err,
              ::testing::AllOf(HasSubstr("trivial"), Not(HasSubstr("xpir"))));
}

TEST_F(ConfigPrograms, AFaultNamesTheFileAndTheOption) {
  const auto serve = [&](const std::string& text) {
    return run(Command{"blindfetch-server", "serve", input_} + config(text));
  };
  expect_error(serve("token-fil = \"t\"\n"), 2, "c.toml: there is no option \"token-fil\"");
  expect_error(serve("[serv]\nthreads = 1\n"), 2, "there is no command \"serv\"");
  expect_error(serve("[verify]\nthreads = 1\n"), 2, "there is no option \"verify.threads\"");
  expect_error(serve("threads = 0\n"), 2, "c.toml: --threads");
  expect_error(serve("max-queue = \"1MiB\"\n"), 2, "at least 256 MiB");
  expect_error(serve("allow-plaintext = perhaps\n"), 2, "true or false");
  expect_error(serve("tls-cert = \"c.pem\"\n"), 2, "requires --tls-key");
  expect_error(serve("token-file = \"\"\n"), 2, "--token-file");
  expect_error(serve("token-file =\n"), 2, "--token-file");
  expect_error(serve("threads = 1\nlisten = \"a:1\"\nthreads = 2\n"), 2, "twice");
  expect_error(serve("listen = \"0.0.0.0:0\"\nallow-plaintext = false\n"), 2, "without encryption");
  expect_error(serve("# caf\xE9\n"), 2, "UTF-8");
  expect_error(run({"blindfetch", "get", "a", "--config", folder_ / "gone"}), 2, "gone: No such");
}

TEST_F(ConfigPrograms, EveryCommandHasAnExampleAndReadsAFile) {
  const std::map<std::string, std::vector<Command>> programs{
      {"blindfetch",
       {{"get"},
        {"proof"},
        {"password"},
        {"list"},
        {"info"},
        {"filter", "new"},
        {"filter", "open"}}},
      {"blindfetch-server",
       {{"build"}, {"update"}, {"serve"}, {"plan"}, {"filter"}, {"inspect"}, {"verify"}}},
      {"blindfetch-bench", {{"scheme"}, {"load"}}}};
  for (const auto& [program, commands] : programs) {
    for (const Command& command : commands) {
      EXPECT_THAT(run(Command{program} + command + Command{"--help"}).out, HasSubstr("Example"));
      expect_error(run(Command{program} + command + config("nothing = 1\n")), 2,
                   "no option \"nothing\"");
    }
  }
}

TEST_F(ConfigPrograms, RequiredOptionsAndNestedCommandsComeFromAFile) {
  const std::string database = folder_ / "t.bfdb";
  const Command file = config(concat("[build]\nINPUT = \"", input_, "\"\noutput = \"", database,
                                     "\"\non-duplicate = \"error\"\n[inspect]\nDB = \"", database,
                                     "\"\njson = true\n"));
  EXPECT_EQ(run(Command{"blindfetch-server", "build"} + file).code, 0);
  EXPECT_THAT(run(Command{"blindfetch-server", "inspect"} + file).out,
              HasSubstr("\"record_count\""));
  EXPECT_EQ(run(Command{"blindfetch", "filter", "new", "word"} +
                config(concat("[filter]\nkey-file = \"", folder_ / "key",
                              "\"\n[filter.new]\nbuckets = 2\noutput = \"", folder_ / "selector",
                              "\"\n")))
                .code,
            0);
  EXPECT_THAT(folder_.names(), ::testing::IsSupersetOf({"key", "selector"}));
}

TEST_F(ConfigPrograms, EachProgramGivesItsVersion) {
  for (const std::string name : {"blindfetch", "blindfetch-server", "blindfetch-bench"}) {
    EXPECT_EQ(run({name, "--version"}).out, name + " " BLINDFETCH_VERSION "\n");
    EXPECT_THAT(run({name, "--help"}).out, HasSubstr("Example"));
  }
}

}  // namespace
}  // namespace blindfetch::testing
