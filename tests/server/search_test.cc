// Tables of keywords, and tables in partitions.
#include <gtest/gtest.h>

#include "ingest/update.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/local_server.h"

namespace blindfetch::testing {
namespace {

using Records = std::vector<Record>;

TEST(Keywords, ARecordIsFoundOnceByEachOfItsWords) {
  const Record first{"1", "Gro\u00DFe Stra\u00DFe; gro\u00DFe Caf\u00E9s"};
  const Record second{"2", "cafe\u0301s-007"};
  const auto database = build(
      "t.csv", concat("id,text\n1,", first[1], "\n2,", second[1], "\n3,!\n"), {.keywords = "Text"});
  EXPECT_EQ(read_key(*database, "GROSSE").records, Records{first});
  EXPECT_EQ(read_key(*database, " caf\u00E9s ").records, (Records{first, second}));
  EXPECT_EQ(read_key(*database, "007").records, Records{second});
  EXPECT_FALSE(read_key(*database, "7").found);
  EXPECT_FALSE(read_key(*database, "1").found);
  EXPECT_EQ(read_key(*database, "007 caf\u00E9s").records, Records{second});
  EXPECT_THAT([&] { read_key(*database, "?!"); }, fails(ErrorKind::kInput, "letters and digits"));
}

TEST(Keywords, AJsonMemberMayBeAListOrMissing) {
  const std::string tagged = R"({"n": "x", "tags": ["red wine", 1999, null]})";
  const std::string text = tagged + "\n{\"n\": \"red\"}\n";
  const auto database = build("t.jsonl", text, {.keywords = "tags"});
  for (const char* word : {"red", "1999"})
    EXPECT_EQ(read_key(*database, word).records, Records{{tagged}});
  EXPECT_THAT([&] { build("t.jsonl", text, {.keywords = "tag"}); },
              fails(ErrorKind::kInput, "no record has a word in \"tag\""));
}

// Of 3,000 people, each of three cities has a third.
std::string people() {
  std::string text = "name,city,likes\n";
  for (size_t i = 0; i < 3000; ++i) text += concat('p', i, ",city", i % 3, ",tea n", i % 100, '\n');
  return text;
}

TEST(Keywords, AWordWithTooManyGivesTheirNumberAndCostsNobodyElse) {
  const Folder folder;
  std::ostringstream notices;
  const auto database = build_path(folder.write("t.csv", people()),
                                   {.max_value = 4000, .keywords = "likes"}, notices);
  EXPECT_THAT(notices.str(), ::testing::HasSubstr("1, such as \"tea\""));
  EXPECT_EQ(read_key(*database, "tea").too_many, 3000);
  EXPECT_EQ(read_key(*database, "tea").records, Records());
  EXPECT_EQ(read_key(*database, "n7").records.size(), 30);
  EXPECT_LT(lookup_bytes(database->manifest()), 30000);
}

TEST(Partitions, EachIsATableOfItsOwnRecordsUnderEveryScheme) {
  const auto database = build("t.csv", people(), {.partition = "CITY"});
  database->verify();
  for (const char* scheme : {"lwe", "xpir", "goldberg", "cip", "trivial"}) {
    LocalServer server;
    server.publish(database, {scheme});
    const Fetched part = get(server, {"p4", "p5"}, {.partition = " city1"});
    EXPECT_EQ(part.answers[0].records, (Records{{"p4", "city1", "tea n4"}})) << scheme;
    EXPECT_FALSE(part.answers[1].found);
    const Fetched whole = get(server, {"p4", "p5"});
    EXPECT_TRUE(whole.answers[0].found && whole.answers[1].found);
  }
  EXPECT_LT(2 * database_bytes(database->partitions().at("city1")->manifest()),
            database_bytes(database->manifest()));
}

TEST(Partitions, OneThatIsNotThereIsRefusedBeforeAnyQuery) {
  LocalServer server;
  server.publish(build("t.csv", people(), {.partition = "city"}), {"trivial"});
  EXPECT_THAT([&] { get(server, {"p1"}, {.partition = "Paris"}); },
              fails(ErrorKind::kNotFound, "no such partition"));
  EXPECT_THAT(server.take_transcript(), ::testing::ElementsAre("describe"));
  server.publish(build("t.csv", people()), {"trivial"});
  EXPECT_THAT([&] { get(server, {"p1"}, {.partition = "city1"}); },
              fails(ErrorKind::kNotFound, "has no partitions"));
  EXPECT_THAT([] { build("t.csv", people(), {.partition = "name"}); },
              fails(ErrorKind::kInput, "over 1024 values"));
}

TEST(Partitions, AWordTooCommonInTheWholeIsFoundInAPart) {
  const auto database =
      build("t.csv", people(), {.max_value = 40000, .keywords = "likes", .partition = "city"});
  EXPECT_EQ(read_key(*database, "tea").too_many, 3000);
  EXPECT_EQ(read_key(*database->partitions().at("city2"), "tea").records.size(), 1000);
}

TEST(Partitions, FollowTheDuplicatePolicyAndUpdates) {
  const BuildOptions options{.on_duplicate = table::OnDuplicate::kLast, .partition = "city"};
  const std::string moved = "p0,,coffee\n";
  const auto rebuilt = build("t.csv", people() + moved, options);
  EXPECT_FALSE(read_key(*rebuilt->partitions().at("city0"), "p0").found);
  EXPECT_TRUE(read_key(*rebuilt->partitions().at(""), "p0").found);

  const Folder folder;
  File output = File::temporary();
  const Updated updated = update_database(build("t.csv", people(), options),
                                          {folder.write("u.csv", "name,city,likes\n" + moved)}, {},
                                          {output}, std::cerr);
  EXPECT_EQ(updated.manifest.version(), rebuilt->manifest().version());
}

TEST(Partitions, DamageInOneIsFound) {
  const Folder folder;
  OutputFile output(folder / "db");
  const v1::Manifest manifest = build_database(Input::open(folder.write("t.csv", people())),
                                               {.partition = "city"}, {output.file()}, std::cerr);
  output.publish();
  flip_bit(folder / "db", database_bytes(manifest) + 20000);
  EXPECT_THAT([&] { Database(File::open(folder / "db")).verify(); },
              fails(ErrorKind::kVerification, "damaged"));
}

}  // namespace
}  // namespace blindfetch::testing
