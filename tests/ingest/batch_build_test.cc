#include <gtest/gtest.h>

#include "base/text.h"
#include "ingest/safeguards.h"
#include "ingest/update.h"
#include "layouts/batch/code.h"
#include "tests/support/databases.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/forgery.h"

namespace blindfetch::testing {
namespace {

void expect_sound_buckets(const Database& database, uint64_t keys) {
  const v1::Manifest& manifest = database.manifest();
  EXPECT_EQ(manifest.batch().keys(), keys);
  EXPECT_EQ(manifest.slots_per_lookup(), 1);
  const auto buckets = database.buckets();
  ASSERT_EQ(buckets.size(), batch::buckets_for(keys));
  const batch::Code code(manifest);
  const uint64_t size = manifest.slot_size();
  const Bytes slots = database.slots().all();
  for (uint64_t bucket = 0; bucket < buckets.size(); ++bucket) {
    Bytes expected;
    for (const auto& slot : code.slots_from({bucket, 0}, bucket_slots(manifest))) {
      if (slot) {
        append(expected, ByteView(slots).subspan(*slot * size, size));
      } else {
        expected.resize(expected.size() + size);
      }
    }
    ASSERT_TRUE(buckets[bucket]->slots().all() == expected) << "bucket " << bucket;
    ASSERT_EQ(buckets[bucket]->manifest().version(), bucket_manifest(manifest).version());
  }
  EXPECT_NO_THROW(database.verify());
}

TEST(BatchBuild, CopiesAnArraysSlotsIntoBuckets) {
  // The last slots are longer than the pieces in which they are sorted.
  for (const auto& [records, size] : {std::pair(0U, 8U), {1U, 8U}, {50000U, 33U}, {30U, 150001U}}) {
    const std::string bytes = random_bytes(size_t{records} * size);
    const auto array = build("a.bin", bytes, {.batch = 4, .record_size = size});
    expect_sound_buckets(*array, 4);
    const auto plain = build_array(bytes, size);
    EXPECT_TRUE(array->slots().all() == plain->slots().all());
    EXPECT_NE(array->manifest().version(), plain->manifest().version());
    EXPECT_TRUE(plain->buckets().empty());
  }
}

TEST(BatchBuild, KeepsEachKeyOfATableInOneSlot) {
  for (const uint64_t rows : {0U, 1U, 50U, 20000U}) {
    const auto table = build("t.csv", numbered_csv(rows), {.batch = 64});
    expect_sound_buckets(*table, 64);
    for (uint64_t i = 0; i < rows; i += 7) {
      ASSERT_EQ(read_key(*table, concat("key", i)).records,
                (std::vector<Record>{{concat("key", i), concat("value", i)}}));
    }
    EXPECT_FALSE(read_key(*table, "absent").found);
    if (rows < 20000) continue;
    EXPECT_LE(table->manifest().slot_size(), 512);
    EXPECT_LE(database_bytes(table->manifest()), 4 * table->manifest().table().record_bytes());
  }
}

TEST(BatchBuild, WidensSlotsForLongKeysAndBoundsThePadding) {
  std::string text = numbered_csv(1000);
  for (size_t i = 0; i < 1000; ++i) text += concat("long", i, ',', std::string(900, 'x'), '\n');
  const auto table = build("t.csv", text, {.batch = 16});
  expect_sound_buckets(*table, 16);
  EXPECT_LE(table->manifest().slot_size(), 16 * kKiB);
  EXPECT_LE(database_bytes(table->manifest()), 4 * table->manifest().table().record_bytes());
  EXPECT_EQ(read_key(*table, "long999").records.at(0).at(1), std::string(900, 'x'));

  const auto with_slot_size = [&](uint64_t size) {
    return [&text, size] { return build("t.csv", text, {.slot_size = size, .batch = 16}); };
  };
  EXPECT_EQ(with_slot_size(5000)()->manifest().slot_size(), 5000);
  EXPECT_THAT(with_slot_size(900), fails(ErrorKind::kInput, "the longest need 922 bytes"));
  EXPECT_THAT(with_slot_size(1000), fails(ErrorKind::kInput, "over 16 times the records' size"));
}

TEST(BatchBuild, KeepsEachHashInOneSlot) {
  const auto hash = [](uint64_t i) { return to_hex(sha256({bytes_of(std::array{i})})).substr(24); };
  std::string text;
  for (uint64_t i = 0; i < 20000; ++i) text += concat(hash(i), ':', i + 1, '\n');
  const auto hashes = build("h.txt", text, {.batch = 500});
  ASSERT_TRUE(hashes->manifest().has_hashes());
  expect_sound_buckets(*hashes, 500);
  EXPECT_LE(hashes->manifest().slot_size(), 256);
  for (uint64_t i = 0; i < 20000; i += 7) {
    ASSERT_EQ(read_key(*hashes, hash(i)).records.at(0).at(1), concat(i + 1));
  }
  EXPECT_FALSE(read_key(*hashes, hash(20000)).found);
}

TEST(BatchBuild, GivesOnlyTheWholeTableACode) {
  const auto table = build("t.csv", "k,p\na,x\nb,y\nc,x\n", {.batch = 8, .partition = "p"});
  expect_sound_buckets(*table, 8);
  const auto partition = table->partitions().at("x");
  EXPECT_TRUE(partition->buckets().empty());
  EXPECT_TRUE(read_key(*partition, "c").found);
}

TEST(BatchBuild, AnUpdateKeepsTheCodeAndARebuildMayDropIt) {
  const Folder folder;
  const auto earlier = build("t.csv", numbered_csv(2000), {.batch = 16});
  File output = File::temporary();
  update_database(earlier, {folder.write("u.csv", "key,value\nkey2000,value2000\n")}, {}, {output},
                  std::cerr);
  const Database updated(std::move(output));
  expect_sound_buckets(updated, 16);
  EXPECT_EQ(updated.manifest().version(),
            build("t.csv", numbered_csv(2001), {.batch = 16})->manifest().version());
  EXPECT_NO_THROW(
      require_like(earlier->manifest(), build("t.csv", numbered_csv(2000))->manifest(), "t", {}));
}

TEST(BatchBuild, RefusesOtherLayoutsAndCountsOutOfRange) {
  for (const uint64_t keys : {0U, 1U, 4097U}) {
    EXPECT_THAT([&] { build("t.csv", numbered_csv(5), {.batch = keys}); },
                fails(ErrorKind::kInput, "--batch must be from 2 to 4096"));
  }
  EXPECT_THAT([] { build_files({{"a", "x"}}, {.batch = 4}); },
              fails(ErrorKind::kInput, "hashes and arrays, and this input's layout is files"));
  EXPECT_THAT([] { build("l.txt", "AAAB\n", {.layout = "ct-log", .batch = 4}); },
              fails(ErrorKind::kInput, "layout is ct-log"));
}

// The block checksums are made to fit, so only the comparison with the slots can find these.
TEST(BatchBuild, VerifyFindsAWrongBitAtEveryPlace) {
  const auto array = build("a.bin", random_bytes(30 * 256), {.batch = 4, .record_size = 256});
  const v1::Manifest& manifest = array->manifest();
  const batch::Code code(manifest);
  const uint64_t positions = bucket_slots(manifest);
  for (uint64_t place = 0; place < manifest.batch().buckets() * positions; ++place) {
    File file = File::temporary();
    write_with_damaged_slot(*array, manifest.slot_count() + place, file);
    const Database damaged(std::move(file));
    const uint64_t bucket = place / positions;
    const std::string where = code.slot_at({bucket, place % positions})
                                  ? concat("in one of the buckets ", bucket / 22 * 22, " to")
                                  : concat("in the padding of bucket ", bucket, ';');
    EXPECT_THAT([&] { damaged.verify(); }, fails(ErrorKind::kVerification, where));
  }
}

}  // namespace
}  // namespace blindfetch::testing
