// Logs as people save them.
#include <gtest/gtest.h>

#include <sstream>

#include "base/text.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/logs.h"

namespace blindfetch::testing {
namespace {

const BuildOptions kAsLog{.layout = "ct-log"};
const BuildOptions kWithEmptyLeaves{.layout = "ct-log", .force = true};

TEST(LogImport, EveryFormGivesTheSameDatabase) {
  const std::string version = build_log({"a", "", "bc"})->manifest().version();
  const std::string a = R"({"leaf_input": "YQ==", "extra_data": "AAAA"})";
  const std::string empty = R"({"x": {"leaf_input": "YQ==", "entries": [1]}, "leaf_input": ""})";
  const std::string bc = R"({"leaf_input": "Y\u006dM=", "n": [null, 1.5, [true]]})";
  const auto page = [](const std::string& entries) { return "{ \"entries\" : [" + entries + "]}"; };
  const std::string all = concat(a, ',', empty, ",\n", bc);
  for (const std::string& text : {page(all), "\xEF\xBB\xBF\r\n" + page(all) + "\r\n",
                                  concat(page(a), page(""), '\n', page(concat(empty, ',', bc)))}) {
    EXPECT_EQ(build("log", text)->manifest().version(), version) << text;
  }
  for (const std::string& text :
       {concat('[', all, ']'), concat('[', page(all), ']'), concat(a, '\n', empty, '\n', bc),
        concat("\xEF\xBB\xBFYQ==\r\n\r\n YmM= \r\n\r\n")}) {
    EXPECT_EQ(build("log", text, kWithEmptyLeaves)->manifest().version(), version) << text;
  }
}

TEST(LogImport, OnlyAFirstBlankLineBecomesALeaf) {
  const Folder folder;
  std::ostringstream notices;
  build_path(folder.write("log", "YQ==\n\n"), kAsLog, notices);
  EXPECT_EQ(notices.str(), "");
  build_path(folder.write("log", "\nYQ==\n"), kAsLog, notices);
  EXPECT_THAT(notices.str(), ::testing::HasSubstr("the first leaf is empty"));
  EXPECT_THAT([&] { build("log", "\n\nYQ==\n", kAsLog); },
              fails(ErrorKind::kInput, "line 2: it is blank"));
}

TEST(LogImport, NothingIsPassedOverInSilence) {
  const std::string start = "{\"entries\": [{\"leaf_input\": \"YQ==\"},\n";
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"YQ==\nYQ\n", "line 2"},
           {"YQ==YQ==\n", "line 1"},
           {"YQ==\nY-Q_\n", "line 2"},
           {"YWJj----\n", "line 1"},
           {start + R"({"leaf_input": "Y"}]})", "line 2, entry 1: its leaf_input"},
           {start + R"({"leaf_input": 7}]})", "not a string"},
           {start + R"({"leaf": "YQ=="}]})", "neither"},
           {start + R"("YQ=="]})", "not an object"},
           {start + R"([]]})", "not an object"},
           {start + R"({"leaf_input": "", "leaf_input": ""}]})", "more than one"},
           {start + R"({"leaf_input": "YQ==")", "ends early"},
           {start + R"(}]})", "malformed"},
           {start + R"({"x": )" + std::string(100, '['), "too deeply"},
           {R"({"entries": null})", "not an array"},
           {R"({"entries": []} {"error_message": "slow down"})", "neither"},
           {R"({"entries": []} 5)", "not an object"}}) {
    EXPECT_THAT([&] { build("log", text, kAsLog); }, fails(ErrorKind::kInput, cause)) << text;
  }
}

TEST(LogImport, OptionsOfOtherLayoutsAreRefusedOrMakeItATable) {
  EXPECT_THAT([] { build("log", "", {.layout = "ct-log", .key = "k"}); },
              fails(ErrorKind::kInput, "no option but"));
  EXPECT_THAT([] { build_log({"a"}, 20); },
              fails(ErrorKind::kInput, "--slot-size must be from 48"));
  EXPECT_TRUE(build("t", R"({"entries": [], "id": 1})", {.key = "id"})->manifest().has_table());
  EXPECT_TRUE(build("t", R"({"entries": 3})")->manifest().has_table());
}

}  // namespace
}  // namespace blindfetch::testing
