// Serving a folder, and listing and downloading its files, as users do.
#include <gtest/gtest.h>

#include <fstream>

#include "base/sizes.h"
#include "tests/cli/expect.h"

namespace blindfetch::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class FilesProgram : public ::testing::Test {
 protected:
  FilesProgram() {
    tree_.write("docs/a b.txt", "one\n\033[2J");
    tree_.write("empty", "");
    tree_.write("\u6771\u4EAC\n", "east");
  }

  Folder tree_;
  Folder out_;
};

TEST_F(FilesProgram, ListsNamesAndSizes) {
  const Served server({tree_.path()});
  EXPECT_EQ(server.client({"list"}).out,
            "           8  docs/a b.txt\n           0  empty\n           4  \u6771\u4EAC\\n\n");
  EXPECT_THAT(server.client({"list", "--json"}).out,
              ::testing::StartsWith(R"({"name": "docs/a b.txt", "size": 8})"
                                    "\n"));
  const Served table({tree_ / "docs/a b.txt"});
  expect_error(table.client({"list"}), 2, "only files has a catalog");
}

TEST_F(FilesProgram, WritesRawBytesAndOnlyWhereItIsTold) {
  const Served server({tree_.path(), "--scheme", "xpir"});
  EXPECT_EQ(server.client({"get", "docs/a b.txt"}).out, "one\n\033[2J");
  EXPECT_EQ(server.client({"get", "empty", "-o", out_ / "mine"}).code, 0);
  EXPECT_THAT(out_.names(), ElementsAre("mine"));
  expect_error(server.client({"get", "gone", "-o", out_ / "other"}), 1, "no file \"gone\"");
  EXPECT_THAT(out_.names(), ElementsAre("mine"));

  expect_error(server.client({"get", "empty", "empty"}), 2, "--json");
  const Finished several = server.client({"get", "empty", "gone", "\u6771\u4EAC\n", "--json"});
  EXPECT_EQ(several.code, 1);
  EXPECT_EQ(several.out,
            "{\"key\": \"empty\", \"found\": true, \"base64\": \"\"}\n"
            "{\"key\": \"gone\", \"found\": false}\n"
            "{\"key\": \"\u6771\u4EAC\\n\", \"found\": true, \"base64\": \"ZWFzdA==\"}\n");
}

TEST_F(FilesProgram, ADatabaseInsideItsFolderIsLeftOutOfIt) {
  const Command build{"blindfetch-server", "build", tree_.path(), "-o", tree_ / "all.bfdb"};
  const Finished first = run(build);
  const Finished second = run(build);
  EXPECT_THAT(first.out, HasSubstr("3 files"));
  EXPECT_EQ(second.out, first.out);
  EXPECT_EQ(second.err, "skipped all.bfdb: it is a database\n");
  EXPECT_EQ(run({"blindfetch-server", "verify", tree_ / "all.bfdb"}).code, 0);
}

TEST_F(FilesProgram, ALargeFileStreamsWithProgressAndAFailureLeavesNothing) {
  constexpr size_t kPieces = 160;
  {
    std::ofstream large(tree_ / "large");
    for (size_t i = 0; i < kPieces; ++i) large << random_bytes(kMiB, i);
  }
  const std::string database = out_ / "db";
  const Finished built = run({"blindfetch-server", "build", tree_.path(), "-o", database});
  EXPECT_LT(built.peak_rss_bytes, 64 * kMiB);
  const Served server({database, "--scheme", "xpir", "--dynamic"});
  const auto download = [&](const char* name) {
    return Process({"blindfetch", "get", "large", "--server", server.address, "-o", out_ / name},
                   "", ErrorStream::kTerminal)
        .wait();
  };
  const Finished whole = download("whole");
  ASSERT_EQ(whole.code, 0) << whole.err;
  EXPECT_LT(whole.peak_rss_bytes, 100 * kMiB);
  EXPECT_THAT(whole.err, ::testing::ContainsRegex("fetching: [0-9]+%"));
  EXPECT_TRUE(read_file(out_ / "whole") == read_file(tree_ / "large"));

  flip_bit(database, 30 * kMiB);
  EXPECT_EQ(download("partial").code, 4);
  EXPECT_THAT(out_.names(), ElementsAre("db", "whole"));
}

}  // namespace
}  // namespace blindfetch::testing
