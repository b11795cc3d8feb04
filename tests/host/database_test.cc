#include "host/storage/database.h"

#include <gtest/gtest.h>

#include "base/text.h"
#include "client/core/password.h"
#include "host/storage/database_writer.h"
#include "ingest/update.h"
#include "layouts/registry.h"
#include "layouts/slot_verifier.h"
#include "tests/support/databases.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/logs.h"

namespace blindfetch::testing {
namespace {

class DatabaseFile : public ::testing::Test {
 protected:
  DatabaseFile() {
    OutputFile output(path_);
    build_database(Input::open(folder_.write("in", records_)), {.record_size = 1000},
                   {output.file()}, std::cerr);
    output.publish();
  }

  void verify() const { Database(File::open(path_)).verify(); }

  // Changes the header and gives it a matching checksum.
  void rewrite_header(size_t offset, uint32_t value) const {
    std::string bytes = read_file(path_);
    const ByteSpan header = writable_bytes_of(bytes).first(4096);
    store_le(&header[offset], value);
    store_le(&header[4088], file_format::checksum(header.first(4088)));
    folder_.write("db", bytes);
  }

  Folder folder_;
  std::string path_ = folder_ / "db";
  std::string records_ = random_bytes(11000);
};

TEST_F(DatabaseFile, ReadsAnyRange) {
  const Database database(File::open(path_));
  database.verify();
  for (size_t slot = 0; slot < 11; ++slot) {
    Bytes bytes(1008);
    database.read(slot * 1008, bytes);
    EXPECT_EQ(text_of(bytes).substr(0, 1000), records_.substr(slot * 1000, 1000));
  }
}

TEST_F(DatabaseFile, SlotsAreCheckedHoweverTheyAreCut) {
  const Database database(File::open(path_));
  Bytes slots = database.slots().all();
  const auto first_damaged = [&](uint64_t index, size_t piece) {
    SlotVerifier verifier(database.manifest(), index);
    ByteSource::holding(slots).for_each_piece([&](ByteView bytes) { verifier.add(bytes); }, piece);
    return verifier.first_damaged();
  };
  for (const size_t piece : {1U, 7U, 1000U, 1003U, 1008U, 20000U}) {
    EXPECT_EQ(first_damaged(0, piece), std::nullopt);
    EXPECT_EQ(first_damaged(1, piece), 1);
    for (const size_t offset : {3024U, 4031U}) {
      slots[offset] ^= 1U;
      EXPECT_EQ(first_damaged(0, piece), 3);
      slots[offset] ^= 1U;
    }
  }
}

TEST_F(DatabaseFile, EveryByteIsChecked) {
  const uint64_t size = std::filesystem::file_size(path_);
  for (uint64_t offset = 12; offset < size; offset += offset < 48 || offset > 16300 ? 1 : 97) {
    flip_bit(path_, offset);
    EXPECT_THAT([&] { verify(); }, fails(ErrorKind::kVerification, path_ + " is damaged"))
        << offset;
    flip_bit(path_, offset);
  }
}

TEST_F(DatabaseFile, DamageIsReportedWithItsOffset) {
  flip_bit(path_, 9000);
  const Database database(File::open(path_));
  Bytes bytes(8);
  database.read(0, bytes);
  EXPECT_THAT([&] { database.read(4092, bytes); }, fails(ErrorKind::kVerification, "offset 8192"));
}

TEST_F(DatabaseFile, AnotherDatabaseCopiedOverItIsNeverRead) {
  const Database database(File::open(path_));
  OutputFile other(folder_ / "other");
  build_database(Input::open(folder_.write("in", random_bytes(11000, 2))), {.record_size = 1000},
                 {other.file()}, std::cerr);
  other.publish();
  folder_.write("db", read_file(folder_ / "other"));
  EXPECT_THAT([&] { database.slots().all(); }, fails(ErrorKind::kUnavailable, "overwritten"));
  folder_.write("db", "");
  EXPECT_THAT([&] { database.slots().all(); }, fails(ErrorKind::kUnavailable, "cut short"));
}

TEST_F(DatabaseFile, TruncationIsNamed) {
  for (const uint64_t size : {std::filesystem::file_size(path_) - 1, 5000UL, 100UL}) {
    std::filesystem::resize_file(path_, size);
    EXPECT_THAT([&] { verify(); }, fails(ErrorKind::kVerification, "truncated"));
  }
}

TEST_F(DatabaseFile, OtherFilesAndLaterFormatsAreRefused) {
  rewrite_header(12, 99);
  EXPECT_THAT([&] { verify(); }, fails(ErrorKind::kInput, "format version 99"));
  for (const char* contents : {"", "key,value\n"}) {
    folder_.write("db", contents);
    EXPECT_THAT([&] { verify(); }, fails(ErrorKind::kInput, "not a blindfetch database"));
  }
}

TEST(Manifest, UnknownValuesAreRefused) {
  const v1::Manifest good = build("t.csv", numbered_csv(3))->manifest();
  const std::vector<std::function<void(v1::Manifest&)>> changes{
      [](v1::Manifest& m) { m.set_layout("heap"); },
      [](v1::Manifest& m) { m.set_layout_revision(99); },
      [](v1::Manifest& m) { m.set_key_hash("md5"); },
      [](v1::Manifest& m) { m.set_key_format("soundex"); },
      [](v1::Manifest& m) { m.mutable_table()->set_record_format("xml"); }};
  for (const auto& change : changes) {
    v1::Manifest manifest = good;
    change(manifest);
    EXPECT_THAT([&] { open_layout(manifest); }, fails(ErrorKind::kInput, "upgrade"));
  }
}

TEST(Version, CoversTheSlotsAndTheManifest) {
  const auto version = [](const char* text, const char* format) {
    return build("t.csv", text, {.key_format = format})->manifest().version();
  };
  const std::string usual = version("k,v\na,1\n", "text");
  EXPECT_EQ(version("k,v\r\n\"a\",1", "text"), usual);
  EXPECT_NE(version("k,v\na,2\n", "text"), usual);
  EXPECT_NE(version("k,w\na,1\n", "text"), usual);
  EXPECT_NE(version("k,v\na,1\n", "exact"), usual);
}

// These files stand for every database that users have built. They are never written again.
TEST(FormatVersion1, StillOpensAndIsStillWhatABuildGives) {
  const Database table(File::open(fixture("v1-table.bfdb")));
  table.verify();
  for (size_t i = 0; i < 400; ++i) {
    const Record record{concat("key", i), concat("value", i)};
    EXPECT_EQ(read_key(table, record[0]).records, std::vector<Record>{record});
  }
  EXPECT_EQ(build("t.csv", numbered_csv(400))->manifest().version(), table.manifest().version());

  const Database array(File::open(fixture("v1-array.bfdb")));
  array.verify();
  EXPECT_EQ(text_of(read_key(array, "2").bytes), "ghi");
  EXPECT_EQ(build_array("abcdefghi", 3)->manifest().version(), array.manifest().version());

  const Database files(File::open(fixture("v1-files.bfdb")));
  files.verify();
  const std::map<std::string, std::string> tree{
      {"empty", ""}, {"a/b.txt", std::string(300, 'b')}, {"c", "sea"}, {"\u6771\u4EAC", "east"}};
  for (const auto& [name, contents] : tree) {
    EXPECT_EQ(text_of(read_key(files, name).bytes), contents);
  }
  EXPECT_EQ(build_files(tree)->manifest().version(), files.manifest().version());

  const Database log(File::open(fixture("v1-ct-log.bfdb")));
  log.verify();
  const Leaves leaves = numbered_leaves(45);
  for (size_t i = 0; i < leaves.size(); ++i) {
    const merkle::Proof proof = plain_proof(leaves, i);
    EXPECT_EQ(read_key(log, concat(i)).proof, proof);
    EXPECT_EQ(read_key(log, to_hex(proof.leaf)).proof, proof);
  }
  EXPECT_EQ(build_log(leaves)->manifest().version(), log.manifest().version());
}

TEST(FormatVersion1, ListsOfHashesStillOpen) {
  const Database hashes(File::open(fixture("v1-hashes.bfdb")));
  hashes.verify();
  // Each number's SHA-1 has that number as its count, and the first is thus padding.
  for (size_t i = 0; i < 300; ++i) {
    const KeptAnswer answer = read_key(hashes, hash_password(concat(i), "sha1"));
    EXPECT_EQ(answer.found ? answer.records[0][1] : "absent", i == 0 ? "absent" : concat(i));
  }
}

TEST(FormatVersion1, TablesOfEveryKindStillOpen) {
  const Database words(File::open(fixture("v1-keywords.bfdb")));
  words.verify();
  EXPECT_EQ(read_key(words, "WHALE").records.at(0).at(0), R"({"title": "The Whale"})");
  EXPECT_TRUE(read_key(words, "\u767D\u9CB8\u8BB0").found);
  EXPECT_EQ(read_key(words, "the").too_many, 41);

  // Its first key is one that a build would now refuse.
  const Database phones(File::open(fixture("v1-partitions.bfdb")));
  phones.verify();
  const std::vector<Record> ann{{"5550100.0", "Ann", "US"}};
  EXPECT_EQ(read_key(phones, "55501000").records, ann);
  EXPECT_EQ(read_key(*phones.partitions().at("US"), "55501000").records, ann);
  EXPECT_TRUE(read_key(*phones.partitions().at("GB"), "+44 20 7946 0000").found);

  const Folder folder;
  File next = File::temporary();
  const Changes changes{folder.write("new.csv", "number,name,country\n5550199,Cy,US\n")};
  update_database(Snapshot::open(fixture("v1-partitions.bfdb")), changes, {}, {next}, std::cerr);
  const Database updated(std::move(next));
  EXPECT_EQ(read_key(updated, "55501000").records, ann);
  EXPECT_EQ(updated.manifest().record_count(), 3);
}

}  // namespace
}  // namespace blindfetch::testing
