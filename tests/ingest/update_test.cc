#include "ingest/update.h"

#include <gtest/gtest.h>

#include "tests/support/databases.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"

namespace blindfetch::testing {
namespace {

Updated update(const SharedDatabase& earlier, const std::string& name, const std::string& upserts,
               const std::string& deletes = "", const BuildOptions& options = {}) {
  const Folder folder;
  File output = File::temporary();
  return update_database(earlier, {folder.write(name, upserts), folder.write("keys", deletes)},
                         options, {output}, std::cerr);
}

std::string version(const SharedDatabase& database) { return database->manifest().version(); }

TEST(Update, GivesWhatBuildingTheChangedInputWould) {
  const BuildOptions options{.key = "id", .key_format = "caseless"};
  const auto earlier = build("t.csv", "v,id\n1,a\n2,b\n3,B\n4,c\n5,d\n6,d\n7,e\n", options);
  const Updated updated =
      update(earlier, "u.tsv", "v\tid\n8\tb\n9\tf\n10\tF\n11\te\n", "C\r\nc\n\ne\nzz\n");
  EXPECT_EQ(updated.manifest.version(),
            version(build("t.csv", "v,id\n1,a\n8,b\n5,d\n6,d\n11,e\n9,f\n10,F\n", options)));
  const auto [added, replaced, removed, absent] = updated.counts;
  EXPECT_THAT((std::array{added, replaced, removed, absent}), ::testing::ElementsAre(1, 2, 1, 1));
}

// Records run across slots, and across the pieces in which the table is read.
TEST(Update, KeepsEveryRecordThatItIsNotAskedToChange) {
  const std::string text =
      numbered_csv(150000) + "long," + std::string(3 * kMiB, 'x') + "\nkey7,again\n";
  for (const uint64_t slot_size : {100U, 4096U}) {
    const auto earlier = build("t.csv", text, {.slot_size = slot_size, .max_value = 4 * kMiB});
    const BuildOptions strict{.slot_size = slot_size, .on_duplicate = table::OnDuplicate::kError};
    EXPECT_EQ(update(earlier, "u.csv", "", "", strict).manifest.version(), version(earlier));
  }
}

TEST(Update, TakesListsAndJsonLinesAndCanEmptyATable) {
  EXPECT_EQ(
      update(build("t.txt", "a\nb\n"), "u.txt", "c\n", "a", {.format = "list"}).manifest.version(),
      version(build("t.txt", "b\nc\n")));
  const auto objects = build("t.jsonl", R"({"n": 0, "id": 1})", {.key = "id"});
  EXPECT_EQ(update(objects, "u.jsonl", R"({"n": 5, "id": 1})").manifest.version(),
            version(build("t.jsonl", R"({"n": 5, "id": 1})", {.key = "id"})));
  EXPECT_EQ(update(build("t.csv", "k,v\na,1\n"), "u.csv", "", "a").manifest.version(),
            version(build("t.csv", "k,v\n")));
}

TEST(Update, BadChangesNameTheirCause) {
  const auto earlier = build("t.csv", "k,v\n1a,x\n", {.key_format = "hex"});
  const auto with = [&](const char* name, const std::string& upserts, const char* deletes = "") {
    return [=, &earlier] { update(earlier, name, upserts, deletes); };
  };
  EXPECT_THAT(with("u.csv", "w,k\nx,1\n"),
              fails(ErrorKind::kInput, R"("w", "k", and the table has the columns "k", "v")"));
  EXPECT_THAT(with("u.csv", "1b,y\n"), fails(ErrorKind::kInput, "no column \"k\""));
  EXPECT_THAT(with("u.jsonl", R"({"k": "1"})"), fails(ErrorKind::kInput, "JSON objects"));
  EXPECT_THAT(with("u.csv", "", "1a\nzz\n"), fails(ErrorKind::kInput, "keys: line 2"));
  EXPECT_THAT(with("u.csv", "k,v\n1," + std::string(kMiB, 'x')),
              fails(ErrorKind::kInput, "--max-value"));
  EXPECT_THAT([] { update(build("t.csv", "key\na\n"), "u.txt", "key\nb\n"); },
              fails(ErrorKind::kInput, "--format"));
  EXPECT_THAT([] { update(build_array("ab", 1), "u.csv", ""); },
              fails(ErrorKind::kInput, "only a table"));
}

}  // namespace
}  // namespace blindfetch::testing
