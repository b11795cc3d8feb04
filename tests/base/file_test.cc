#include "base/file.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/file.h>

#include "base/spool.h"
#include "base/spool_reader.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"

namespace blindfetch::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;

TEST(OutputFile, ReplacesItsPathOnlyWhenPublished) {
  const Folder folder;
  const std::string path = folder.write("out", "old");
  OutputFile(path).file().write(bytes_of(std::string("abandoned")));
  OutputFile output(path);
  output.file().write(bytes_of(std::string("new")));
  EXPECT_EQ(read_file(path), "old");
  output.publish();
  EXPECT_EQ(read_file(path), "new");
  EXPECT_THAT(folder.names(), ElementsAre("out"));
}

TEST(OutputFile, KeepsALinkAndThePermissions) {
  const Folder folder;
  fs::permissions(folder.write("real", "old"), fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("real", folder / "link");
  OutputFile(folder / "link").publish();
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(read_file(folder / "real"), "");
  EXPECT_EQ(fs::status(folder / "real").permissions() & fs::perms::group_all, fs::perms::none);
}

TEST(OutputFile, ContinuesADescriptorThatThePathStandsFor) {
  const Folder folder;
  const std::string path = folder.write("log", "earlier,");
  const File log(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC), path);
  fs::create_symlink(concat("/dev/fd/", log.descriptor()), folder / "stdout");
  OutputFile output(folder / "stdout");
  output.file().write(bytes_of(std::string("later")));
  output.publish();
  EXPECT_EQ(read_file(path), "earlier,later");
}

TEST(OutputFile, ClearsTheDraftsOfDeadWritersOnly) {
  const Folder folder;
  folder.write(".blindfetch-dead.tmp", "");
  folder.write("users.tmp", "");
  const File live = File::open(folder.write(".blindfetch-live.tmp", ""));
  ASSERT_EQ(flock(live.descriptor(), LOCK_EX), 0);
  OutputFile(folder / "out").publish();
  EXPECT_THAT(folder.names(), ElementsAre(".blindfetch-live.tmp", "out", "users.tmp"));
}

TEST(File, FailuresNameThePath) {
  const Folder folder;
  EXPECT_THAT([&] { File::open(folder / "gone"); }, fails(ErrorKind::kInput, folder / "gone"));
  EXPECT_THAT([&] { OutputFile(folder / "no/such"); }, fails(ErrorKind::kInput, "no/such"));
  Bytes bytes(4);
  EXPECT_THAT([&] { File::open(folder.write("short", "abc")).read_at(0, bytes); },
              fails(ErrorKind::kVerification, "short is truncated"));
  EXPECT_THAT([&] { OutputFile("/dev/full").file().write(bytes); },
              fails(ErrorKind::kUnavailable, "No space"));
}

TEST(Spool, DiscardingLeavesTheBytesAroundAsTheyWere) {
  const std::string text = random_bytes(100000);
  Spool spool(1000);
  for (size_t i = 0; i < text.size(); i += 100) spool.append(bytes_of(text).subspan(i, 100));
  spool.discard(5001, 50000);
  const std::string all(text_of(spool.source().all()));
  EXPECT_EQ(all.substr(0, 5001), text.substr(0, 5001));
  EXPECT_EQ(all.substr(55001), text.substr(55001));
}

TEST(Spool, ReadsAcrossMemoryAndDisk) {
  const std::string bytes = random_bytes(10000);
  Spool spool(1000);
  for (size_t i = 0; i < bytes.size(); i += 250) spool.append(bytes_of(bytes).subspan(i, 250));
  spool.append(bytes_of(bytes).first(10));
  std::string part(510, '\0');
  spool.read_at(9500, writable_bytes_of(part));
  EXPECT_EQ(part, bytes.substr(9500) + bytes.substr(0, 10));

  SpoolReader reader(spool, 3, 10000, 64);
  EXPECT_EQ(text_of(reader.take(50)), bytes.substr(3, 50));
  EXPECT_EQ(text_of(reader.take(5000)), bytes.substr(53, 5000));
  EXPECT_EQ(reader.remaining(), 4947);
}

}  // namespace
}  // namespace blindfetch::testing
