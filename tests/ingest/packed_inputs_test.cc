// Compressed files, archives and SQLite databases.
#include <sqlite3.h>

#include "tests/ingest/read_inputs.h"
#include "tests/support/archives.h"
#include "tests/support/databases.h"
#include "tests/support/programs.h"

namespace blindfetch::testing {
namespace {

constexpr std::array kPackedNames{"t.csv.xz", "t.csv.bz2", "t.csv.zst", "t.zip",
                                  "t.tar",    "t.tar.gz",  "t.tar.xz"};

// Builds from a pipe.
Finished build_piped(const Folder& folder, const std::string& path) {
  return run({"/bin/sh", "-c", R"(cat "$1" | "$0" build - -o "$2")",
              program_path("blindfetch-server"), path, folder / "piped.bfdb"});
}

TEST(PackedInputs, GiveTheSameDatabaseFromAFileOrAPipe) {
  const std::string text = numbered_csv(3000);
  const std::string version = build("t.csv", text)->manifest().version();
  const Folder folder;
  for (const char* name : kPackedNames) {
    const std::string path = folder.write(name, packed(name, {{"t.csv", text}}));
    EXPECT_EQ(build_path(path)->manifest().version(), version) << name;
    ASSERT_EQ(build_piped(folder, path).code, 0) << name;
    EXPECT_EQ(Database(File::open(folder / "piped.bfdb")).manifest().version(), version) << name;
  }
}

TEST(PackedInputs, MayHoldHashesLogsAndArrays) {
  const auto layout = [](const char* name, const std::string& text) {
    return build(name, packed(name, {{"data", text}}))->manifest().layout();
  };
  EXPECT_EQ(layout("h.zst", std::string(40, 'A') + ":1\n"), "hashes");
  EXPECT_EQ(layout("l.zip", R"({"entries":[{"leaf_input":"YQ=="}]})"), "ct-log");
  const std::string records = random_bytes(4000);
  for (const char* name : kPackedNames) {
    EXPECT_EQ(build(name, packed(name, {{"r", records}}), {.record_size = 4})->manifest().version(),
              build_array(records, 4)->manifest().version());
  }
  const std::string xz = packed("r.xz", {{"r", records}});
  EXPECT_EQ(build_array(xz, 1)->manifest().record_count(), xz.size());
  EXPECT_THAT([&] { build("r.xz", records, {.record_size = 4}); },
              fails(ErrorKind::kInput, "named as xz"));
}

TEST(PackedInputs, TheInnerNameGivesTheFormatAndTheDatabasesName) {
  const Folder folder;
  for (const char* name : {"words.txt.bz2", "export.zip", "export.tar.gz"}) {
    const std::string path = folder.write(name, packed(name, {{"in/words.txt", "a,b\nc,d\n"}}));
    EXPECT_EQ(read_path(path).keys, (Names{"a,b", "c,d"})) << name;
    EXPECT_EQ(Input::open(path).database_name(), "words");
  }
}

TEST(PackedInputs, ANameInUtf8IsKeptInAnyLocale) {
  std::string zip = packed("t.zip", {{"xxe.txt", "a,b\n"}});
  for (size_t at = 0; (at = zip.find("xxe.txt", at)) != std::string::npos;) {
    zip.replace(at, 2, "\u00E9");
  }
  // The flag that says so, in the file's header and in the directory.
  zip[7] |= 8;
  zip[zip.find("PK\x01\x02") + 9] |= 8;
  const Folder folder;
  EXPECT_EQ(Input::open(folder.write("t.zip", zip)).database_name(), "\u00E9e");
}

TEST(PackedInputs, APrivateKeyIsNotPublished) {
  expect_refusal("k.zip", packed("k.zip", {{"k", "-----BEGIN PRIVATE KEY-----\n"}}), "--hidden");
}

TEST(PackedInputs, DamageIsAnError) {
  for (const std::string name : kPackedNames) {
    const std::string whole = packed(name, {{"t.csv", numbered_csv(3000)}});
    const std::string cut = whole.substr(0, whole.size() - (name == "t.tar" ? 1024 : 3));
    expect_refusal(name, cut, "truncated");
    expect_refusal(name, whole.substr(0, whole.size() / 2), "truncated");
    if (name != "t.zip") expect_refusal(name, whole + "key,value\n", "copy it again");
    if (name.ends_with(".zst")) continue;  // libarchive may write it with no checksum
    std::string changed = whole;
    changed[name == "t.tar" ? 1 : changed.size() / 2] ^= 1;
    EXPECT_THAT([&] { read_as(name, changed); }, fails(ErrorKind::kInput)) << name;
  }
}

TEST(PackedInputs, StreamsMayBeJoinedOrEmptyButNotExplode) {
  std::string rows;
  while (rows.size() < 17 * kMiB) rows.append(4000, ' ').push_back('\n');
  for (const char* name : {"t.xz", "t.bz2", "t.zst"}) {
    EXPECT_EQ(read_as(name, packed(name, {{"t", "a\n"}}) + packed(name, {{"t", "b\n"}})).keys,
              (Names{"a", "b"}));
    EXPECT_EQ(read_as(name, packed(name, {{"t", ""}})).keys, Names{});
  }
  for (const char* name : {"t.zst", "t.zip"}) {
    expect_refusal(name, packed(name, {{"t", rows}}), "100 times");
  }
}

TEST(PackedInputs, AnArchiveMustHaveOneFileOfData) {
  for (const char* name : {"t.zip", "t.tar"}) {
    EXPECT_EQ(read_as(name, packed(name, {{"d/", ""},
                                          {"d/README.md", "x"},
                                          {"d/t.txt", "a\n"},
                                          {"__MACOSX/d/._t.txt", "x"},
                                          {"d/.DS_Store", "x"}}))
                  .keys,
              Names{"a"});
    expect_refusal(name, packed(name, {{"a.txt", "a\n"}, {"b.txt", "b\n"}}), R"(and "b.txt")");
    expect_refusal(name, packed(name, {{"d/", ""}}), "no file of data");
  }
  const std::string tar = packed("t.tar", {{"a.txt", "a\n"}});
  expect_refusal("t.tar", tar + tar, "several");
  expect_refusal("t.xlsx", packed("t.zip", {{"a", "x"}, {"xl/workbook.xml", "x"}}), "(xlsx)");
  expect_refusal("t.ods", packed("t.zip", {{"a", "x"}, {"META-INF/manifest.xml", "x"}}), "(ods)");
}

// A writer's connection, which stays open while this lives.
class SqliteWriter {
 public:
  SqliteWriter(const std::string& path, const std::string& sql) {
    sqlite3_open(path.c_str(), &connection_);
    EXPECT_EQ(sqlite3_exec(connection_, sql.c_str(), nullptr, nullptr, nullptr), SQLITE_OK);
  }
  SqliteWriter(const SqliteWriter&) = delete;
  SqliteWriter& operator=(const SqliteWriter&) = delete;
  ~SqliteWriter() { sqlite3_close(connection_); }

 private:
  sqlite3* connection_ = nullptr;
};

TEST(SqliteInputs, CellsKeepTheirValues) {
  const Folder folder;
  const std::string path = folder / "a b?.db";
  const SqliteWriter writer(path, R"(PRAGMA page_size = 512;
      CREATE TABLE "my ""t"(id INTEGER PRIMARY KEY AUTOINCREMENT, v);
      INSERT INTO "my ""t"(v) VALUES (NULL), (15555550100.0), (0.1), (1e300), (x'00ff'),
                                     ('a' || char(0)), (9007199254740993))");
  const Names values{"", "15555550100", "0.1", "1e+300", "00ff", {"a\0", 2}, "9007199254740993"};
  const ReadInputs read = read_path(path, {.key = "V"});
  EXPECT_EQ(read.keys, values);
  EXPECT_EQ(read.columns(), (Names{"id", "v"}));
  EXPECT_EQ(read.places[0], "row 1");
  EXPECT_EQ(read_as("t.xz", packed("t.xz", {{"t", read_file(path)}})).rows, read.rows);
  EXPECT_EQ(build_piped(folder, path).code, 0);
  EXPECT_EQ(folder.names(), (Names{"a b?.db", "piped.bfdb"}));
  expect_refusal("t.db", read_file(path).substr(0, 700), "copy it again");
}

TEST(SqliteInputs, ATableOrAQueryIsChosenAndNothingIsChanged) {
  const Folder folder;
  const std::string path = folder / "t.db";
  const SqliteWriter writer(path,
                            "CREATE TABLE a(k); CREATE TABLE b(k); INSERT INTO b VALUES (1), (2)");
  const std::string before = read_file(path);
  EXPECT_THAT([&] { read_path(path); }, fails(ErrorKind::kInput, R"("a", "b" with --table)"));
  EXPECT_THAT([&] { read_path(path, {.sql_table = "c"}); }, fails(ErrorKind::kInput, "no table"));
  EXPECT_EQ(read_path(path, {.sql_table = "B"}).keys, (Names{"1", "2"}));
  EXPECT_EQ(read_path(path, {.sql_query = "SELECT k FROM b WHERE k > 1; -- x"}).keys, Names{"2"});
  for (const std::string& sql : Names{
           "DELETE FROM b RETURNING k", "SELECT 1; SELECT 2", "", "PRAGMA journal_mode = wal",
           concat("VACUUM INTO '", folder / "x", '\''), concat("ATTACH '", folder / "x", "' AS x"),
           R"(SELECT "typo" FROM b)", "SELECT k, k FROM b", "SELECT CAST(x'ff' AS TEXT)"}) {
    EXPECT_THAT([&] { read_path(path, {.sql_query = sql}); }, fails(ErrorKind::kInput)) << sql;
  }
  EXPECT_EQ(read_file(path), before);
  EXPECT_EQ(folder.names(), Names{"t.db"});
  expect_refusal("t.csv", "a\nb\n", "SQLite", {.sql_table = "a"});
}

TEST(SqliteInputs, RowsInTheLogAreRead) {
  const Folder folder;
  const std::string path = folder / "t.db";
  {
    const SqliteWriter writer(
        path, "CREATE TABLE t(k); PRAGMA journal_mode = wal; INSERT INTO t VALUES ('new')");
    EXPECT_EQ(read_path(path).keys, Names{"new"});
    EXPECT_THAT(read_as("t.xz", packed("t.xz", {{"t", read_file(path)}})).notices,
                ::testing::HasSubstr("-wal"));
  }
  EXPECT_EQ(read_path(path).keys, Names{"new"});
  EXPECT_EQ(folder.names(), Names{"t.db"});
}

}  // namespace
}  // namespace blindfetch::testing
