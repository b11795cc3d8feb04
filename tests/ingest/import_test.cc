#include <gtest/gtest.h>
#include <zlib.h>

#include <iomanip>
#include <nlohmann/json.hpp>

#include "ingest/readers/delimited.h"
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

// Of Latin-1 text, with a byte-order mark.
std::string utf16(std::string_view text, bool big_endian) {
  std::string wide = big_endian ? "\xFE\xFF" : "\xFF\xFE";
  for (const char c : text) wide += big_endian ? std::string{0, c} : std::string{c, 0};
  return wide;
}

std::string notices_of(std::string_view text, const BuildOptions& options = {}) {
  const Folder folder;
  std::ostringstream notices;
  build_path(folder.write("t.csv", text), options, notices);
  return notices.str();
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
           {"t.csv", "\"sep=;\";\ncode;name\n007;Bond\nx;a b\n"},
           {"t.csv", " code , name \n007,Bond\nx,a b\n"},
           {"t.csv", "Agents,\n,\n" + plain},
           {"t.csv", "Agents\n\n" + plain},
           {"t.csv", "Agents, all\n\n" + plain},
           {"t.csv", "# Agents\n" + plain},
           {"t.csv", utf16(plain, false)},
           {"t.txt", utf16("code\tname\r\n007\tBond\r\nx\ta b\r\n", true)},
           {"t.csv.gz", gzip(utf16(plain, false))},
           {"t.csv.gz", gzip(plain)},
           {"t.csv.gz", gzip("") + gzip(plain) + std::string(40000, 0)},
           {"t.csv", gzip(plain.substr(0, 13)) + gzip(plain.substr(13))}}) {
    EXPECT_EQ(build(name, text)->manifest().version(), version) << name << ' ' << text;
  }
}

TEST(Import, JsonLinesNeedsNoTellingName) {
  EXPECT_TRUE(read_key(*build("export", "{ \"id\": \"a\", \"v\": 1 }\n"), "a").found);
}

TEST(Import, GzipMembersMayEndAnywhereInARead) {
  const std::string text = numbered_csv(1000);
  std::string members;
  for (size_t i = 0; i < text.size(); i += 7) members += gzip(text.substr(i, 7));
  EXPECT_EQ(build("t.csv.gz", members)->manifest().version(),
            build("t.csv", text)->manifest().version());
}

TEST(Import, OtherEncodingsGiveTheSameText) {
  const std::string version = build("t.csv", "k,v\ncaf\u00E9,5 \u20AC\n")->manifest().version();
  const std::string western = "k,v\ncaf\xE9,5 \x80\n";
  EXPECT_EQ(build("t.csv", western, {.encoding = "cp1252"})->manifest().version(), version);
  EXPECT_TRUE(read_key(*build("t.csv", "k\n\xCC\xEE\xF1\xEA\n", {.encoding = "cp1251"}),
                       "\u041C\u043E\u0441\u043A")
                  .found);
  EXPECT_THAT([&] { build("t.csv", western, {.encoding = "utf-8//ignore"}); },
              fails(ErrorKind::kInput, "unknown"));

  // Pairs of surrogates, which the pieces that are read cut at every place.
  std::string wide = utf16("k,v\n", false);
  for (size_t i = 0; i < 30000; ++i) {
    wide += utf16(concat(i, ','), false).substr(2) + "\x3D\xD8\xFC\xDD" + std::string{'\n', 0};
  }
  const auto database = build("t.csv", wide);
  EXPECT_EQ(database->manifest().record_count(), 30000);
  EXPECT_EQ(read_key(*database, "29999").records, (Records{{"29999", "\U0001F5FC"}}));
}

TEST(Import, TheKeysColumnFindsTheHeaderUnderAnyTitle) {
  const std::string plain = "code;name;city\n007;Bond;London\n";
  const std::string titled = "Agents, by number\nas of today\n" + plain;
  EXPECT_EQ(build("t.csv", titled, {.key = " NAME"})->manifest().version(),
            build("t.csv", plain, {.key = "name"})->manifest().version());
  EXPECT_THAT(notices_of(titled, {.key = "name"}),
              ::testing::HasSubstr("line 2 is above the header, and is left out"));
  EXPECT_TRUE(
      read_key(*build("t.csv", "Title\ncode,\"long\nname\"\nA,x\n", {.key = "code"}), "A").found);
  // A cell is not taken for a misspelt column's header.
  EXPECT_THAT([&] { build("t.csv", plain, {.key = "Bond"}); },
              fails(ErrorKind::kInput, "no column"));
  EXPECT_EQ(build("t.csv", ",name\nx,Bond\n")->manifest().record_count(), 1);
}

TEST(Import, TheRowsSettleWhichMarkIsTheDelimiter) {
  EXPECT_EQ(read_key(*build("t.csv", "item;price, net, in EUR\na;1,5\nb;2\n"), "a").records,
            (Records{{"a", "1,5"}}));
  EXPECT_TRUE(read_key(*build("t.csv", "code\tname, first, last\nA\tx, y, z\n"), "A").found);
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
           {"t.csv", "Report,,\n1,2,3\n", "title"},
           {"t.csv", "name\nBond, James\nLynd, Vesper\n", "if that line is a title"},
           {"t.csv", "item;price, net\na;1,5\n", "could be the delimiter"},
           {"t.csv", "a\ncaf\u00E9\ncaf\xE9\n", R"(line 3: "caf\xe9" is not valid UTF-8)"},
           {"t.csv", "a\ncaf\xE9\ncaf\u00E9\n", "line 2: "},
           {"t.csv", utf16("a,b\n1,2\n", false).substr(2), "--encoding utf-16le"},
           {"t.csv", utf16("a,b\n1,2", false) + 'x', R"(line 2: "1,2\xff" is not valid UTF-16LE)"},
           {"t.csv", "a" + std::string(kMaxColumns, ','), "more than 65536 cells"},
           {"t.csv", "a\n" + std::string(kMaxLineBytes + 1, 'x'), "line 2: it is longer"},
           {"t.bin", std::string(9, '\0'), "--record-size"},
           {"t.csv.gz", zipped.substr(0, zipped.size() / 2), "gzip data is truncated"},
           {"t.csv.gz", damaged, "gzip data is damaged"},
           {"t.csv.gz", zipped + "key,value\n", "what follows is not gzip"},
           {"t.csv.gz", zipped + zipped[0], "what follows is not gzip"},
           {"t.jsonl", "{\"a\": 1}\n{\"a\": \n", "line 2: invalid JSON"},
           {"t.jsonl", "{\"a\": 1}\n{\"b\": 1}\n", "line 2: the object has no member \"a\""},
           {"t.jsonl", "{\"a\": null}\n", "not a string or a number"},
           {"t.jsonl", "[\"a\", 1]\n", "one JSON object"},
           {"t.jsonl", R"({"a": 1, "b": )" + std::string(100000, '['), "nested"}}) {
    EXPECT_THAT([&] { build(name, text); }, fails(ErrorKind::kInput, cause));
  }
  EXPECT_THAT([] { build("t.csv", "a,b\n", {.key = "c"}); },
              fails(ErrorKind::kInput, R"(no column "c" for the key; the header has "a", "b")"));
}

// Cells of every awkward kind, written as RFC 4180 has them, across the edges of the reader's
// buffer.
TEST(Import, ReadsBackWhateverIsQuotedRightly) {
  const std::vector<std::string> parts{"a", ",",  "\"", "\n",     "\r\n",         "\r",
                                       " ", "\t", ";",  "\u6771", "{\"k\": [1]}", "(none)"};
  const std::string choices = random_bytes(size_t{4000} * 2 * 6);
  for (const char* ending : {"\n", "\r\n"}) {
    std::string text = concat("id,first,second", ending);
    std::map<std::string, Records> expected;
    for (size_t row = 0, at = 0; row < 4000; ++row) {
      Record record{concat("key", row % 1500), "", ""};
      text += record[0];
      for (std::string& cell : std::span(record).subspan(1)) {
        for (size_t i = 0; i < row % 7; ++i)
          cell += parts[static_cast<uint8_t>(choices[at++]) % parts.size()];
        text += concat(',', std::quoted(cell, '"', '"'));
      }
      text += ending;
      expected[record[0]].push_back(record);
    }
    const auto database = build("t.csv", text);
    EXPECT_EQ(database->manifest().record_count(), 4000);
    for (const auto& [key, records] : expected)
      ASSERT_EQ(read_key(*database, key).records, records);
  }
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

  // No cell there has a line break or a quote of its own.
  const auto by_code = build("regions.csv", read_file(path), {.key = "code"});
  std::istringstream lines(read_file(path));
  std::string line;
  for (std::getline(lines, line); std::getline(lines, line);) {
    Record row(1);
    bool quoted = false;
    for (const char c : line) {
      quoted = quoted != (c == '"');
      if (c == ',' && !quoted) {
        row.emplace_back();
      } else if (c != '"') {
        row.back() += c;
      }
    }
    ASSERT_EQ(read_key(*by_code, row[1]).records, Records{row});
  }
}

}  // namespace
}  // namespace blindfetch::testing
