// Folders of ranges of password hashes, as downloaders and disks leave them.
#include <gtest/gtest.h>
#include <zlib.h>

#include <algorithm>

#include "base/text.h"
#include "tests/support/databases.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"

namespace blindfetch::testing::range_folders {
namespace {

using ::testing::HasSubstr;

class RangeFolders : public ::testing::Test {
 protected:
  // Writes a range of two hashes, without its prefix unless `whole`.
  void add(const std::string& name, const std::string& prefix, bool whole = false) {
    std::string text;
    for (const char digit : {'1', 'E'}) {
      const std::string rest = std::string(35, digit) + ":3\r\n";
      text += (whole ? prefix : "") + rest;
      list_ += prefix + rest;
    }
    const std::string path = folder_.write(name, text);
    if (!name.ends_with(".gz")) return;
    gzFile file = gzopen(path.c_str(), "wb");
    gzputs(file, text.c_str());
    gzclose(file);
  }

  v1::Manifest built(const BuildOptions& options = {}) {
    notices_.str("");
    return build_path(folder_.path(), options, notices_)->manifest();
  }

  void expect_the_list(const BuildOptions& options = {}) {
    EXPECT_EQ(built(options).version(), build("list.txt", list_, options)->manifest().version());
  }

  Folder folder_;
  std::string list_;
  std::ostringstream notices_;
};

TEST_F(RangeFolders, MayBeNestedInAnyUsualWay) {
  add("5b/aa/5baa6.gz", "5BAA6");
  expect_the_list();
  add("sha1/0/0/00A1B.txt.gz", "00A1B");
  add("range/21BD1", "21BD1");
  add("C0/FFE.txt", "C0FFE");
  add("d/e/c/a/f", "DECAF");
  add("77777.txt", "77777", true);
  expect_the_list();
  EXPECT_EQ(notices_.str(), "the folder has 6 of the 1048576 ranges\n");
}

TEST_F(RangeFolders, UsualClutterIsSkippedByName) {
  add("5BAA6.txt", "5BAA6");
  for (const char* name : {"lost+found/12345", "README.md", "SHA256SUMS", ".git/ab/cde"}) {
    folder_.write(name, "clutter");
  }
  std::filesystem::permissions(folder_ / "lost+found", std::filesystem::perms::none);
  expect_the_list();
  std::filesystem::permissions(folder_ / "lost+found", std::filesystem::perms::owner_all);
  for (const char* name : {"lost+found", "README.md", "SHA256SUMS", ".git"}) {
    EXPECT_THAT(notices_.str(), HasSubstr(concat("skipped ", name, ": ")));
  }
}

TEST_F(RangeFolders, OtherClutterGivesFewNotices) {
  for (int i = 10000; i < 10020; ++i) {
    add(concat("10/", i, ".gz"), concat(i));
    folder_.write(concat("10/", i, ".headers"), "clutter");
    folder_.write(concat("logs/", i, ".log"), "clutter");
  }
  std::filesystem::create_directory_symlink(folder_.path(), folder_ / "ab");
  expect_the_list();
  EXPECT_EQ(std::ranges::count(notices_.str(), '\n'), 12);
  EXPECT_THAT(notices_.str(), HasSubstr("skipped 31 more"));
}

TEST_F(RangeFolders, HexNamesAloneLeaveAFolderAsFiles) {
  for (const char* name : {"decaf.txt", "a/faded", "00001.txt", "00002.txt", "00003.txt"}) {
    folder_.write(name, "some words");
  }
  EXPECT_TRUE(built().has_files());
  EXPECT_EQ(notices_.str(), "");
}

TEST_F(RangeFolders, AFewRangesAmongOtherFilesAreNotPassedInSilence) {
  add("tests/5BAA6.txt", "5BAA6");
  add("tests/21BD1.txt", "21BD1");
  folder_.write("main.py", "pass");
  EXPECT_TRUE(built().has_files());
  EXPECT_THAT(notices_.str(), HasSubstr("give --layout hashes"));
  expect_the_list({.layout = "hashes"});
}

TEST_F(RangeFolders, NorAreRangesThatAreCompressedOtherwise) {
  for (const char* name : {"00000.zst", "00001.txt.xz", "00/002.br"}) folder_.write(name, "?");
  EXPECT_TRUE(built().has_files());
  EXPECT_THAT(notices_.str(), HasSubstr("unpack them"));
}

TEST_F(RangeFolders, ARepeatedRangeIsNeverCountedTwice) {
  add("5BAA6.txt", "5BAA6");
  add("5b/5baa6.gz", "5BAA6");
  EXPECT_THAT([&] { built(); },
              fails(ErrorKind::kInput, R"(5baa6 twice, in "5BAA6.txt" and "5b/5baa6.gz")"));
  expect_the_list({.on_duplicate = table::OnDuplicate::kLast});
  EXPECT_THAT(notices_.str(), HasSubstr("has 1 of the"));
}

TEST_F(RangeFolders, ADamagedRangeIsNamed) {
  for (const char* prefix : {"00001", "00002", "00003"}) add(prefix, prefix);
  folder_.write("00/00000", "<html>");
  EXPECT_THAT([&] { built(); }, fails(ErrorKind::kInput, "00/00000: line 1"));
  add("00/00000", "FFFFF", true);
  EXPECT_THAT([&] { built(); }, fails(ErrorKind::kInput, "00/00000: line 1"));
}

TEST_F(RangeFolders, OptionsThatWouldDoNothingAreRefused) {
  add("5BAA6.txt", "5BAA6");
  EXPECT_THAT([&] { built({.log_key = "key"}); }, fails(ErrorKind::kInput, "hashes takes no"));
  EXPECT_THAT([&] { built({.more_inputs = {"/dev/null"}}); },
              fails(ErrorKind::kInput, "one folder"));
  EXPECT_THAT([&] { built({.layout = "files", .more_inputs = {"/dev/null"}}); },
              fails(ErrorKind::kInput, "one folder"));
}

}  // namespace
}  // namespace blindfetch::testing::range_folders
