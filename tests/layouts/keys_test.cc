// Phone numbers, domains, and keys of several parts.
#include <gtest/gtest.h>

#include "ingest/update.h"
#include "layouts/keys/key_format.h"
#include "tests/support/databases.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"

namespace blindfetch::testing {
namespace {

using Rows = std::vector<Record>;

std::optional<std::string> normal_form(std::string_view format, std::string_view key) {
  return find_key_format(format)->normalize(key);
}

// These are part of the file format, so none may ever change.
TEST(PhoneKeys, HaveFixedNormalForms) {
  for (const auto& [typed, normal] : std::vector<std::pair<const char*, const char*>>{
           {"+41215550100", "+41215550100"},
           {"\u202A+41 21 555 01 00\u202C", "+41215550100"},
           {"0041215550100", "+41215550100"},
           {"+41 (0)21 555 01 00", "+41215550100"},
           {"(+41) 021/555.01.00", "+41215550100"},
           {"41215550100", "+41215550100"},
           {"+1 (555) 010-9999", "+15550109999"},
           {"+353 (0)1 555 0100", "+35315550100"},
           {"+39 06 555 0100", "+39065550100"},
           {"+44 20 7946 0000", "+442079460000"},
           {"021 555 01 00", "0215550100"},
           {"0000", "0000"},
           {"410215550100", "+41215550100"},
           {"+226 01 23 45 67", "+22601234567"},
           {"1012", "+1012"},
           {"", ""}}) {
    EXPECT_EQ(normal_form(kPhoneFormat, typed), normal) << typed;
    EXPECT_EQ(normal_form(kPhoneFormat, normal), normal);
  }
  EXPECT_EQ(normal_form(kPhoneFormat, "Anonymous"), std::nullopt);
}

constexpr const char* kCallers = "phone,name\n+41215550100,Ann\n0044 20 7946 0000,Bob\n";

TEST(PhoneKeys, ANationalNumberNeedsACountryUnlessTheTableHasSuch) {
  const SharedDatabase international = build("t.csv", kCallers, {.key_format = "phone"});
  EXPECT_EQ(international->manifest().key_format(), "e164");
  EXPECT_EQ(read_key(*international, "+442079460000").records,
            (Rows{{"0044 20 7946 0000", "Bob"}}));
  EXPECT_THAT([&] { read_key(*international, "021 555 01 00"); },
              fails(ErrorKind::kInput, "--country"));

  const SharedDatabase national =
      build("t.csv", "phone,name\n021 555 01 00,Ann\n", {.key_format = "phone"});
  EXPECT_TRUE(read_key(*national, "021-555-0100").found);
  EXPECT_THAT([&] { read_key(*national, "021 555 01 00", {.country = "CH"}); },
              fails(ErrorKind::kInput, "as they were written"));
}

TEST(PhoneKeys, ACountryIsRefusedWhereTheTablesNumbersMayBeNational) {
  const SharedDatabase table =
      build("t.csv", "phone,name\n(415) 555-0100,Ann\n", {.key_format = "phone"});
  EXPECT_TRUE(read_key(*table, "415 555 0100").found);
  EXPECT_THAT([&] { read_key(*table, "415 555 0100", {.country = "US"}); },
              fails(ErrorKind::kInput, "as they were written"));
}

TEST(PhoneKeys, DigitsKeepTheirMeaning) {
  const SharedDatabase table = build("t.csv", kCallers, {.key_format = "digits"});
  EXPECT_EQ(table->manifest().key_format(), "phone");
  EXPECT_EQ(table->manifest().layout_revision(), 1);
  EXPECT_TRUE(read_key(*table, "00442079460000").found);
  EXPECT_FALSE(read_key(*table, "+442079460000").found);
}

#ifdef BLINDFETCH_HAS_PHONENUMBER
TEST(PhoneKeys, ACountryReadsNationalNumbersAtEitherEnd) {
  const SharedDatabase table =
      build("t.csv", concat(kCallers, "079 555 01 00,Cy\n"), {.country = "ch"});
  for (const char* typed :
       {"021 555 01 00", "0041215550100", "41215550100", "+41 (0)21 555 01 00"}) {
    EXPECT_EQ(read_key(*table, typed).records, (Rows{{"+41215550100", "Ann"}})) << typed;
  }
  EXPECT_EQ(read_key(*table, "+41795550100").records, (Rows{{"079 555 01 00", "Cy"}}));
  EXPECT_FALSE(read_key(*table, "020 7946 0000").found);
  EXPECT_TRUE(read_key(*table, "020 7946 0000", {.country = "GB"}).found);
  EXPECT_TRUE(read_key(*table, "011 41 21 555 0100", {.country = "US"}).found);
  EXPECT_TRUE(read_key(*table, "0041215550100", {.country = "US"}).found);
  EXPECT_THAT([] { build("t.csv", kCallers, {.country = "UK"}); },
              fails(ErrorKind::kInput, "unknown"));
  EXPECT_THAT([] { build("t.csv", kCallers, {.key_format = "hex", .country = "CH"}); },
              fails(ErrorKind::kInput, "--country is for"));
}
#endif

TEST(DomainKeys, HaveFixedNormalForms) {
  for (const auto& [typed, normal] : std::vector<std::pair<const char*, const char*>>{
           {" Ads.Example.COM. ", "ads.example.com"},
           {"B\u00DCcher.example", "xn--bcher-kva.example"},
           {"bu\u0308cher\u3002example", "xn--bcher-kva.example"},
           {"XN--BCHER-KVA.example", "xn--bcher-kva.example"},
           {"_dmarc.fa\u00DF.example", "_dmarc.xn--fa-hia.example"},
           {"FA\u1E9E.example", "xn--fa-hia.example"}}) {
    EXPECT_EQ(normal_form("domain", typed), normal) << typed;
  }
  for (const std::string& bad : std::vector<std::string>{
           "", ".", "a..b", "https://a.example/", "a b.example", "*.example.com",
           "b\u00FC/cher.example", std::string(64, 'a') + ".example",
           std::string("\u00FC\0x.example", 12)}) {
    EXPECT_EQ(normal_form("domain", bad), std::nullopt) << bad;
  }
  const SharedDatabase table =
      build("t.txt", "B\u00FCcher.example\na.example\n", {.key_format = "domain"});
  EXPECT_EQ(read_key(*table, "xn--bcher-kva.example.").records, (Rows{{"B\u00FCcher.example"}}));
  EXPECT_TRUE(read_key(*table, "A.example").found);
}

constexpr const char* kTowns =
    "country,town,size\nUS,Paris,1\nFR,Paris,2\n\"US,Paris\",\"a \"\"b\"\"\",3\n";

TEST(KeysOfParts, AreTypedAsARowOfCsvOrWithTabs) {
  const SharedDatabase table =
      build("t.csv", kTowns, {.key = "Country,town", .key_format = "caseless"});
  EXPECT_EQ(table->manifest().layout_revision(), 2);
  for (const char* typed : {"fr,paris", "FR, Paris", "fr\tparis", R"("FR","Paris")"}) {
    EXPECT_EQ(read_key(*table, typed).records, (Rows{{"FR", "Paris", "2"}})) << typed;
  }
  for (const char* typed :
       {R"("US,Paris","a ""b""")", R"("US,Paris",a "b")", "US,Paris\ta \"b\""}) {
    EXPECT_EQ(read_key(*table, typed).records.at(0).at(2), "3") << typed;
  }
  EXPECT_FALSE(read_key(*table, "Paris,FR").found);
  EXPECT_THAT([&] { read_key(*table, "FR"); }, fails(ErrorKind::kInput, "2 parts"));
}

TEST(KeysOfParts, MayBeNestedInJson) {
  const std::string first = R"({"user": {"id": 7, "tags": [{"id": 8}]}, "id": 9})";
  const SharedDatabase table = build("t.jsonl", first + "\n", {.key = "user.id"});
  EXPECT_EQ(read_key(*table, "7").records, Rows{{first}});
  EXPECT_FALSE(read_key(*table, "8").found || read_key(*table, "9").found);
  EXPECT_THAT([&] { build("t.jsonl", first + "\n{\"id\": 1}\n", {.key = "user.id"}); },
              fails(ErrorKind::kInput, "line 2"));
  EXPECT_EQ(build("t.jsonl", "{\"a.b\": 1, \"a\": {\"b\": 2}}\n", {.key = "a.b"})
                ->manifest()
                .layout_revision(),
            1);
}

std::string version_after(const SharedDatabase& earlier, std::string_view upserts,
                          std::string_view deletes) {
  const Folder folder;
  File output = File::temporary();
  return update_database(earlier, {folder.write("u.csv", upserts), folder.write("d.txt", deletes)},
                         {}, {output}, std::cerr)
      .manifest.version();
}

TEST(StoredKeys, AnUpdateGivesWhatABuildWould) {
  const BuildOptions towns{.key = "country,town"};
  EXPECT_EQ(
      version_after(build("t.csv", "country,town,size\nUS,Paris,1\nFR,Paris,2\nFR,Lyon,3\n", towns),
                    "country,town,size\nFR,Lyon,4\n", "US,Paris\n"),
      build("t.csv", "country,town,size\nFR,Paris,2\nFR,Lyon,4\n", towns)->manifest().version());
  const BuildOptions phones{.key_format = "phone"};
  EXPECT_EQ(version_after(build("t.csv", kCallers, phones), "phone,name\n0041215550100,Al\n",
                          "+44 (0)20 7946 0000\n"),
            build("t.csv", "phone,name\n0041215550100,Al\n", phones)->manifest().version());
}

TEST(Upserts, TakeAHeaderInAnyCaseOrOrderOrWithALastComma) {
  const SharedDatabase table = build("t.csv", "id,name\na,Ann\n");
  const std::string expected = build("t.csv", "id,name\na,Ann\nb,Bob\n")->manifest().version();
  for (const char* upserts :
       {"ID,Name\nb,Bob\n", "name,id\nBob,b\n", "id,name,\nb,Bob,\n", "id,name,\nb,Bob\n"}) {
    EXPECT_EQ(version_after(table, upserts, ""), expected) << upserts;
  }
  EXPECT_EQ(version_after(build("t.csv", "id,name,\na,Ann,\n"), "id,name\nb,Bob\n", ""),
            build("t.csv", "id,name,\na,Ann,\nb,Bob,\n")->manifest().version());
  for (const char* upserts : {"id\nb\n", "id,name,age\nb,Bob,7\n", "id,title\nb,Bob\n"}) {
    EXPECT_THAT([&] { version_after(table, upserts, ""); },
                fails(ErrorKind::kInput, "make them the same"))
        << upserts;
  }
}

}  // namespace
}  // namespace blindfetch::testing
