// The client's cache, as users of the program and of the library meet it.
#include <nlohmann/json.hpp>

#include "client/include/blindfetch/client.h"
#include "tests/cli/expect.h"
#include "tests/support/databases.h"

namespace blindfetch::testing {
namespace {

class CacheProgram : public ::testing::Test {
 protected:
  // Runs the client with `home_` as its home, behind a wrapper if there is one.
  Finished client(const Served& served, const Command& arguments, std::string_view input = "",
                  const Command& wrapper = {}) const {
    return run(Command{"/usr/bin/env", "--unset=XDG_CACHE_HOME", "HOME=" + home_.path().string()} +
                   wrapper + Command{program_path("blindfetch")} + arguments +
                   Command{"--server", served.address},
               input);
  }

  // Gets a key of the table, checks the answer, and returns the bytes that were moved.
  uint64_t moved(const Command& options = {}, const Command& wrapper = {}) const {
    const Finished finished =
        client(table_, Command{"get", "key7", "--stats"} + options, "", wrapper);
    EXPECT_EQ(finished.code, 0) << finished.err;
    EXPECT_EQ(finished.out, "key:   key7\nvalue: value7\n");
    const auto stats = nlohmann::json::parse(finished.err);
    EXPECT_EQ(stats.at("scheme"), "trivial");
    return stats.at("bytes_up").get<uint64_t>() + stats.at("bytes_down").get<uint64_t>();
  }

  Folder folder_;
  Folder home_;
  std::string downloads_ = home_ / ".cache/blindfetch/downloads";
  Served table_{{folder_.write("t.csv", numbered_csv(300)), "--scheme", "trivial"}};
};

TEST_F(CacheProgram, TheSecondCommandMovesNothing) {
  EXPECT_GT(moved(), 0);
  EXPECT_EQ(std::filesystem::status(downloads_).permissions(), std::filesystem::perms::owner_all);
  EXPECT_EQ(moved(), 0);
  EXPECT_EQ(moved({"--max-download", "1"}), 0);
  EXPECT_EQ(client(table_, {"get", "none"}).code, 1);
}

TEST_F(CacheProgram, XdgCacheHomeMovesIt) {
  const Command elsewhere{"XDG_CACHE_HOME=" + (folder_ / "xdg")};
  EXPECT_GT(moved({}, elsewhere), 0);
  EXPECT_EQ(moved({}, elsewhere), 0);
  EXPECT_FALSE(std::filesystem::is_empty(folder_ / "xdg/blindfetch/downloads"));
  EXPECT_THAT(home_.names(), ::testing::IsEmpty());
}

TEST_F(CacheProgram, NoCacheNeitherWritesNorReads) {
  const uint64_t whole = moved({"--no-cache"});
  EXPECT_THAT(home_.names(), ::testing::IsEmpty());
  EXPECT_EQ(moved(), whole);
  EXPECT_EQ(moved({"--no-cache"}), whole);
  EXPECT_EQ(moved({"--config", folder_.write("c.toml", "no-cache = true\n")}), whole);
  EXPECT_EQ(moved(), 0);
}

TEST_F(CacheProgram, ListUsesTheCatalogThatItKept) {
  folder_.write("files/a", "one");
  const Served files({folder_ / "files", "--scheme", "trivial"});
  const Command frugal{"list", "--max-download", "1"};
  expect_error(client(files, frugal), 2, "--max-download");
  const std::string listed = client(files, {"list"}).out;
  EXPECT_THAT(listed, ::testing::EndsWith("3  a\n"));
  EXPECT_EQ(client(files, frugal).out, listed);
  expect_error(client(files, frugal + Command{"--no-cache"}), 2, "--max-download");
}

TEST_F(CacheProgram, PasswordsAreCheckedAgainstTheCachedList) {
  const Served hashes({folder_.write("h.txt", "5BAA61E4C9B93F3F0682250B6CF8331B7EE68FD8:42\n"),
                       "--scheme", "trivial"});
  EXPECT_EQ(client(hashes, {"password"}, "other\n").out, "0\n");
  const Command frugal{"password", "--max-download", "1"};
  EXPECT_EQ(client(hashes, frugal, "password\n").out, "42\n");
  expect_error(client(hashes, frugal + Command{"--no-cache"}, "password\n"), 2, "--max-download");
}

TEST_F(CacheProgram, AFolderThatCannotBeMadeIsAMiss) {
  home_.write(".cache/blindfetch", "a file");
  EXPECT_GT(moved(), 0);
  EXPECT_GT(moved(), 0);
}

TEST_F(CacheProgram, AFileLimitBelowTheDownloadIsAMiss) {
  EXPECT_GT(moved({}, {"prlimit", "--fsize=1000"}), 1000);
  EXPECT_GT(moved(), 0);
}

TEST_F(CacheProgram, AReadOnlyFolderIsReadAndNotWritten) {
  // In a user namespace with no mapping, permissions bind root too.
  const Command unprivileged{"unshare", "--user"};
  if (run(Command{"/usr/bin/env"} + unprivileged + Command{"true"}).code != 0) {
    GTEST_SKIP() << "there are no user namespaces";
  }
  const auto allow_writing = [&](std::filesystem::perm_options how) {
    std::filesystem::permissions(downloads_, std::filesystem::perms::owner_write, how);
  };
  std::filesystem::create_directories(downloads_);
  allow_writing(std::filesystem::perm_options::remove);
  EXPECT_GT(moved({}, unprivileged), 0);
  EXPECT_TRUE(std::filesystem::is_empty(downloads_));
  allow_writing(std::filesystem::perm_options::add);
  EXPECT_GT(moved(), 0);
  allow_writing(std::filesystem::perm_options::remove);
  EXPECT_EQ(moved({}, unprivileged), 0);
  allow_writing(std::filesystem::perm_options::add);
}

TEST_F(CacheProgram, TheLibrarySharesItUnlessToldNotTo) {
  const ScopedCacheHome scoped(home_ / ".cache");
  ClientOptions options{.servers = {table_.address}, .no_cache = true};
  EXPECT_TRUE(blindfetch::get("key1", options).found);
  EXPECT_THAT(home_.names(), ::testing::IsEmpty());
  options.no_cache = false;
  EXPECT_TRUE(blindfetch::get("key1", options).found);
  EXPECT_EQ(moved(), 0);
  options.max_download = 1;
  EXPECT_TRUE(blindfetch::get("key2", options).found);
  options.no_cache = true;
  EXPECT_THROW(blindfetch::get("key2", options), ClientError);
}

}  // namespace
}  // namespace blindfetch::testing
