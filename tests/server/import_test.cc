#include <gtest/gtest.h>
#include <zlib.h>

#include <nlohmann/json.hpp>

#include "tests/support/databases.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"

namespace blindfetch::testing {
namespace {

using Records = std::vector<Record>;

std::string gzip(std::string_view text) {
  const Folder folder;
  gzFile file = gzopen((folder / "z").c_str(), "wb");
  gzfwrite(text.data(), 1, text.size(), file);
  gzclose(file);
  return read_file(folder / "z");
}

TEST(Import, EverySpellingOfATableGivesOneVersion) {
  const std::string plain = "code,name\n007,Bond\nx,a b\n";
  const std::string version = build("t.csv", plain)->manifest().version();
  for (const auto& [name, text] : std::vector<std::pair<std::string, std::string>>{
           {"t.csv",
            "\xEF\xBB\xBF"
            "code,name\r\n007,Bond\r\nx,a b"},
           {"t.csv", "code,name\r007,Bond\rx,a b\r"},
           {"t.CSV", "\"code\";\"name\"\n\n\"007\";Bond\n;\nx;\"a b\"\n\n"},
           {"t.csv", "sep=|\ncode|name\nx|a b\n007|Bond\n"},
           {"t.tsv", "code\tname\n007\tBond\nx\ta b\n"},
           {"t.txt", "code\tname\n007\tBond\nx\ta b\n"},
           {"export", plain},
           {"t.csv.gz", gzip(plain)},
           {"t.csv", gzip(plain.substr(0, 13)) + gzip(plain.substr(13))}}) {
    EXPECT_EQ(build(name, text)->manifest().version(), version) << name << ' ' << text;
  }
}

TEST(Import, QuotedCellsKeepTheirText) {
  const auto database = build("t.csv", "k,v\na,\"1,\"\"2\"\"\r\n\n3\"\nb, 5\" pipe \n");
  EXPECT_EQ(read_key(*database, "a").records, (Records{{"a", "1,\"2\"\r\n\n3"}}));
  EXPECT_EQ(read_key(*database, "b").records, (Records{{"b", " 5\" pipe "}}));
  EXPECT_EQ(read_key(*build("t.tsv", "k\tv\na\t\"Q\" branch\n"), "a").records[0][1],
            "\"Q\" branch");
}

TEST(Import, TheKeyIsAnyColumnOrMember) {
  EXPECT_TRUE(read_key(*build("t.csv", "a,Code\n1,2\n", {.key = "code"}), "2").found);
  const std::string record = R"({"n": {"id": 1}, "id": 1.50})";
  const auto database = build("t.jsonl", record + '\n', {.key = "id"});
  EXPECT_EQ(read_key(*database, "1.50").records, Records{{record}});
  EXPECT_FALSE(read_key(*database, "1").found);
}

TEST(Import, AListHasNoHeaderAndNoCells) {
  const auto database = build("words.txt", "one, two\n\nthree\n");
  EXPECT_EQ(database->manifest().record_count(), 2);
  EXPECT_TRUE(read_key(*database, "one, two").found);
}

TEST(Import, BadInputNamesItsCause) {
  struct Bad {
    std::string name;
    std::string text;
    std::string cause;
  };
  const std::string zipped = gzip(numbered_csv(1000));
  std::string damaged = zipped;
  damaged[damaged.size() - 6] ^= 1;
  for (const auto& [name, text, cause] : std::vector<Bad>{
           {"t.csv", "a,b\n1,2\n3\n", "t.csv: line 3: it has 1 cell"},
           {"t.csv", "a,b\n1,2,3\n", "line 2: it has 3 cells"},
           {"t.csv", "a,b\n1,\"2\n3,4\n", "line 2: a quote opens a cell"},
           {"t.csv", "a,b\n1,\"2\"x\n", "line 2: a quoted cell is followed"},
           {"t.csv", "Who,,Where\na,b,c\n", "line 2: column 2 holds \"b\" but has no name"},
           {"t.csv", "a,a\n1,2\n", "twice"},
           {"t.csv", "Report,,\na,b,c\n", "title"},
           {"t.csv", "a,b\ncaf\xE9,2\n", R"(line 2: "caf\xe9,2" is not UTF-8)"},
           {"t.csv",
            std::string("\xFF\xFE"
                        "a\0",
                        4),
            "UTF-16"},
           {"t.bin", std::string(9, '\0'), "--record-size"},
           {"t.csv.gz", zipped.substr(0, zipped.size() / 2), "gzip data is truncated"},
           {"t.csv.gz", damaged, "gzip data is damaged"},
           {"t.jsonl", "{\"a\": 1}\n{\"a\": \n", "line 2: invalid JSON"},
           {"t.jsonl", "{\"a\": 1}\n{\"b\": 1}\n", "line 2: the object has no member \"a\""},
           {"t.jsonl", "{\"a\": null}\n", "not a string or a number"},
           {"t.jsonl", "[{\"a\": 1}]\n", "one JSON object"},
           {"t.jsonl", R"({"a": 1, "b": )" + std::string(100000, '['), "nested"}}) {
    EXPECT_THAT([&] { build(name, text); }, fails(ErrorKind::kInput, cause));
  }
  EXPECT_THAT([] { build("t.csv", "a,b\n", {.key = "c"}); },
              fails(ErrorKind::kInput, R"(no column "c" for the key; the header has "a", "b")"));
}

TEST(Import, AgreesWithCsvSpectrum) {
  const auto folder = public_data("csv-spectrum");
  if (!exists(folder)) GTEST_SKIP() << "csv-spectrum is not in $BLINDFETCH_TEST_DATA";
  size_t files = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder / "csvs")) {
    SCOPED_TRACE(entry.path());
    const auto database = build("t.csv", read_file(entry.path()));
    const auto expected = nlohmann::ordered_json::parse(
        read_file(folder / "json" / entry.path().filename().replace_extension("json")));
    EXPECT_EQ(database->manifest().record_count(), expected.size());
    for (const auto& row : expected) {
      Record record;
      for (const std::string& column : database->manifest().table().columns()) {
        record.push_back(row.at(column));
      }
      EXPECT_THAT(read_key(*database, record[0]).records, ::testing::Contains(record));
    }
    ++files;
  }
  EXPECT_GT(files, 0);
}

TEST(Import, ReadsTheRegionsOfOurAirports) {
  const auto path = public_data("ourairports/regions.csv");
  if (!exists(path)) GTEST_SKIP() << "ourairports is not in $BLINDFETCH_TEST_DATA";
  const auto database = build("regions.csv", read_file(path), {.key = "name"});
  EXPECT_EQ(database->manifest().record_count(), 3987);
  EXPECT_EQ(read_key(*database, "(unassigned)").records.size(), 248);
}

}  // namespace
}  // namespace blindfetch::testing
