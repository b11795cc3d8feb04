#include <gtest/gtest.h>

#include <map>
#include <random>

#include "base/text.h"
#include "layouts/registry.h"
#include "layouts/table/reader.h"
#include "tests/support/databases.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"

namespace blindfetch::testing {
namespace {

using Records = std::vector<Record>;
using table::OnDuplicate;

double padding(const Database& database) {
  const v1::Manifest& manifest = database.manifest();
  return (static_cast<double>(database_bytes(manifest)) /
          static_cast<double>(manifest.table().record_bytes())) -
         1;
}

TEST(Table, ShortRowsArePaddedBy30PercentAtMost) {
  const auto database = build("t.csv", numbered_csv(300000));
  EXPECT_LE(padding(*database), 0.30);
  EXPECT_LE(lookup_bytes(database->manifest()), 8 * kKiB);
}

TEST(Table, AKeyRepeatedAThousandTimesCostsOnlyItsOwnLength) {
  std::string text = numbered_csv(100000);
  for (size_t i = 0; i < 1000; ++i) text += concat("often,number ", 1000 + i, '\n');
  const auto database = build("t.csv", text);
  EXPECT_LE(padding(*database), 0.30);
  EXPECT_LE(lookup_bytes(database->manifest()), 18000 + (12 * kKiB));
  const Records records = read_key(*database, "often").records;
  ASSERT_EQ(records.size(), 1000);
  for (size_t i = 0; i < 1000; ++i) EXPECT_EQ(records[i][1], concat("number ", 1000 + i));
}

class UnevenTable : public ::testing::TestWithParam<uint64_t> {};

// Lengths spread over four orders of magnitude, and keys repeat.
TEST_P(UnevenTable, GivesEveryKeyItsRecords) {
  std::mt19937_64 random(GetParam());
  std::map<std::string, Records> expected;
  std::string text = "key,value\n";
  for (size_t i = 0; i < 1500; ++i) {
    const Record record{concat('k', random() % 1000),
                        std::string(random() % (size_t{2} << random() % 14), 'v')};
    expected[record[0]].push_back(record);
    text += record[0] + ',' + record[1] + '\n';
  }
  BuildOptions options;
  if (GetParam() != 0) options.slot_size = GetParam();
  const auto database = build("t.csv", text, options);
  if (GetParam() == 0) {
    EXPECT_LE(padding(*database), 1.05);
    EXPECT_LE(lookup_bytes(database->manifest()), 128 * kKiB);
  }
  for (size_t i = 0; i < 1100; ++i) {
    const std::string key = concat('k', i);
    ASSERT_EQ(read_key(*database, key).records, expected[key]) << key;
  }
}

INSTANTIATE_TEST_SUITE_P(SlotSize, UnevenTable, ::testing::Values(0, 64, 141, 4096, 70000));

TEST(Table, WorksInTheSmallestSlots) {
  const auto database = build("t.csv", numbered_csv(300), {.slot_size = 16});
  for (size_t i = 0; i < 300; ++i) {
    EXPECT_EQ(read_key(*database, concat("key", i)).records.at(0)[1], concat("value", i));
  }
}

TEST(Table, DuplicatesFollowThePolicy) {
  const auto with = [](OnDuplicate policy) {
    return read_key(*build("t.csv", "k,v\na,1\nb,2\n a,3\n", {.on_duplicate = policy}), "a")
        .records;
  };
  EXPECT_EQ(with(OnDuplicate::kAll), (Records{{"a", "1"}, {" a", "3"}}));
  EXPECT_EQ(with(OnDuplicate::kFirst), (Records{{"a", "1"}}));
  EXPECT_EQ(with(OnDuplicate::kLast), (Records{{" a", "3"}}));
  EXPECT_THAT([&] { with(OnDuplicate::kError); },
              fails(ErrorKind::kInput, R"(line 4 repeats the key "a" of line 2)"));
}

TEST(Table, AKeyPastMaxValueIsNamed) {
  const std::string text = "k,v\nsmall,1\nlarge," + std::string(256 * kKiB, 'x');
  EXPECT_THAT([&] { build("t.csv", text); }, fails(ErrorKind::kInput, R"("large" (line 3))"));
  EXPECT_TRUE(read_key(*build("t.csv", text, {.max_value = kMiB}), "large").found);
}

TEST(Table, SlotsDoNotDependOnHowMuchWasSortedOnDisk) {
  const auto slots = [](size_t memory) {
    v1::TableLayout schema;
    schema.set_record_format(std::string(table::kCells));
    for (const char* name : {"k", "v"}) schema.add_columns(name);
    schema.set_key_column("k");
    table::Builder builder({.sort_memory = memory}, schema);
    for (uint64_t i = 0; i < 30000; ++i) {
      const Record record{concat(i % 20000), concat(i)};
      builder.add(record[0], record, i);
    }
    Bytes all;
    builder.finish([&](ByteView slot, bool) { append(all, slot); });
    return all;
  };
  EXPECT_EQ(slots(2 * kKiB), slots(32 * kMiB));
}

// A server can put any bytes behind valid check bytes.
TEST(Table, NoiseInTheSlotsIsAnErrorOrAnAbsence) {
  const v1::Manifest manifest = build("t.csv", numbered_csv(2000))->manifest();
  const auto layout = open_layout(manifest);
  const size_t size = contents_bytes(manifest);
  for (uint64_t seed = 0; seed < 500; ++seed) {
    std::string contents = random_bytes(size * manifest.slots_per_lookup(), seed);
    for (size_t at = 0; at < contents.size(); at += size) contents.replace(at + 1, 3, 3, '\0');
    try {
      layout->check_slots(0, ByteSource::viewing(bytes_of(contents)));
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), ErrorKind::kVerification);
      continue;
    }
    EXPECT_FALSE(layout->resolve("key1", ByteSource::viewing(bytes_of(contents))).found);
  }
}

// Or the keys that fail would show which slots their look-ups start at.
TEST(Table, SlotsThatPassTheirCheckTogetherFailNoKey) {
  const SharedDatabase table =
      build("t.csv", numbered_csv(40) + "long," + std::string(150, 'x'), {.slot_size = 48});
  const v1::Manifest& manifest = table->manifest();
  const auto layout = open_layout(manifest);
  const size_t size = contents_bytes(manifest);
  const Bytes honest = slot_contents(table->slots(), manifest).all();
  size_t passed = 0;
  for (size_t at = 0; at < honest.size(); ++at) {
    for (const int value : {0, 1, 7, 0x85}) {
      Bytes forged = honest;
      forged[at] = static_cast<uint8_t>(value);
      const ByteSource all = ByteSource::viewing(forged);
      try {
        layout->check_slots(0, all);
      } catch (const Error&) {
        continue;
      }
      ++passed;
      for (uint64_t slot = 0; slot + manifest.slots_per_lookup() <= manifest.slot_count(); ++slot) {
        const ByteSource some = all.slice(slot * size, manifest.slots_per_lookup() * size);
        ASSERT_NO_THROW(layout->check_slots(slot, some)) << at << ' ' << value;
        ASSERT_NO_THROW(layout->resolve("key1", some));
      }
    }
  }
  EXPECT_GT(passed, honest.size());
  EXPECT_LT(passed, 4 * honest.size());
}

TEST(KeyFormat, JoinsOnlyTheSpellingsThatItShould) {
  struct Pair {
    const char* format;
    const char* a;
    const char* b;
    bool same;
  };
  for (const auto& [format, a, b, same] :
       std::vector<Pair>{{"text", " e\u0301\u00A0", "\u00E9", true},
                         {"text", "a", "A", false},
                         {"text", "007", "7", false},
                         {"exact", "e\u0301", "\u00E9", false},
                         {"exact", " a", "a", false},
                         {"caseless", "STRASSE", "Stra\u00DFe", true},
                         {"caseless", "\u03A3\u0391\u03A3", "\u03C3\u03B1\u03C2", true},
                         {"caseless", "e", "\u00E9", false},
                         {"phone", "+1 (555) 010-9999", "1.555.010.9999", true},
                         {"phone", "0555", "555", false},
                         {"hex", "00:1A-2b", "0x001a2B", true},
                         {"hex", "001a", "1a", false}}) {
    const KeyFormat& rules = *find_key_format(format);
    EXPECT_EQ(rules.require(a) == rules.require(b), same) << format << ' ' << a;
  }
}

TEST(KeyFormat, AnUnfitKeyIsRefusedWithItsLine) {
  EXPECT_THAT([] { build("t.csv", "k,v\n1a,x\nxyz,y\n", {.key_format = "hex"}); },
              fails(ErrorKind::kInput, R"(line 3: "xyz" does not fit the key format hex)"));
  const std::string crowded = 'a' + join(std::vector<std::string>(16, "\u0301\u0316"), "");
  EXPECT_THAT([&] { find_key_format("text")->require(crowded); },
              fails(ErrorKind::kInput, "30 accents"));
  EXPECT_FALSE(find_key_format("phone")->normalize("555 ext. 3"));
}

}  // namespace
}  // namespace blindfetch::testing
