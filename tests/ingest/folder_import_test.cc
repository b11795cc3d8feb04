#include "ingest/readers/folder_import.h"

#include <gtest/gtest.h>
#include <sys/stat.h>

#include "tests/support/databases.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"

namespace blindfetch::testing {
namespace {

namespace fs = std::filesystem;

TEST(FolderImport, FollowsNoLinkOutAndNamesWhatItSkips) {
  const Folder folder;
  folder.write("tree/sub/kept", "kept");
  folder.write("tree/.hidden", "hidden");
  folder.write("tree/bad\xFF", "");
  folder.write("tree-next-door/secret", "secret");
  for (const auto& [name, target] :
       std::map<std::string, std::string>{{"inside", "sub/kept"},
                                          {"absolute", folder / "tree-next-door/secret"},
                                          {"chain", "absolute"},
                                          {"sub/up", "../.."},
                                          {"loop", "."},
                                          {"self", "self"},
                                          {"\033dangling", "gone"}}) {
    fs::create_symlink(target, folder / ("tree/" + name));
  }
  ASSERT_EQ(mkfifo((folder / "tree/pipe").c_str(), 0600), 0);

  std::ostringstream notices;
  const auto database = build_path(folder / "tree", {.hidden = true}, notices);
  EXPECT_EQ(notices.str(),
            "skipped \\u001bdangling: it is a link to nothing\n"
            "skipped absolute: it is a link out of the folder\n"
            "skipped bad\\xff: its name is not UTF-8\n"
            "skipped chain: it is a link out of the folder\n"
            "skipped loop: it is a link to a folder, whose files keep their own names\n"
            "skipped pipe: it is not a regular file\n"
            "skipped self: it is a link to nothing\n"
            "skipped sub/up: it is a link out of the folder\n");
  EXPECT_EQ(database->manifest().record_count(), 3);
  EXPECT_EQ(text_of(read_key(*database, "inside").bytes), "kept");
  EXPECT_TRUE(read_key(*database, ".hidden").found);
  EXPECT_EQ(text_of(database->slots().all()).find("secret"), std::string::npos);
}

TEST(FolderImport, AFileThatChangesOnceFoundIsAnError) {
  const Folder folder;
  folder.write("outside/a", "secret");
  const auto after = [&](const std::function<void()>& change) {
    return [&, change] {
      fs::remove_all(folder / "tree");
      folder.write("tree/sub/a", "public");
      const auto sources = find_files(folder / "tree", {});
      change();
      sources.at(0).open().all();
    };
  };
  EXPECT_NO_THROW(after([] {})());
  EXPECT_THAT(after([&] { folder.write("tree/sub/a", "longer now"); }),
              fails(ErrorKind::kInput, "changed"));
  EXPECT_THAT(after([&] { fs::remove(folder / "tree/sub/a"); }),
              fails(ErrorKind::kInput, "cannot read"));
  EXPECT_THAT(after([&] {
                fs::remove_all(folder / "tree/sub");
                fs::create_symlink("../outside", folder / "tree/sub");
              }),
              fails(ErrorKind::kInput, "changed"));
}

TEST(FolderImport, ADatabaseTakesItsFoldersName) {
  const Folder folder;
  folder.write("v1.2/sub/a", "");
  for (const char* path : {"v1.2", "v1.2/", "v1.2/.", "v1.2/sub/.."}) {
    EXPECT_EQ(Input::open(folder / path).database_name(), "v1.2") << path;
  }
}

TEST(FolderImport, OptionsOfOtherLayoutsAreRefused) {
  EXPECT_THAT([] { build_files({}, {.key = "name"}); }, fails(ErrorKind::kInput, "is a folder"));
  EXPECT_THAT([] { build_files({}, {.layout = "array"}); },
              fails(ErrorKind::kInput, "is a folder"));
  EXPECT_THAT([] { build("t.csv", "a", {.layout = "files"}); },
              fails(ErrorKind::kInput, "needs a folder"));
}

}  // namespace
}  // namespace blindfetch::testing
