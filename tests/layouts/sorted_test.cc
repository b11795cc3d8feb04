// The `sorted` layout, against plain searches of its input.
#include <gtest/gtest.h>

#include <random>

#include "base/text.h"
#include "layouts/registry.h"
#include "tests/support/databases.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"

namespace blindfetch::testing {
namespace {

// Returns the last cell of each record for a key.
std::string names_at(const SharedDatabase& database, std::string_view key,
                     const KeyOptions& options = {}) {
  std::vector<std::string> names;
  for (const Record& record : read_key(*database, key, options).records)
    names.push_back(record.back());
  return join(names, " ");
}

SharedDatabase ranges_of(std::string_view rows, const char* range = "from,to") {
  return build("t.csv", concat(range, ",name\n", rows), {.range = range});
}

TEST(Ranges, EveryPointGetsAllThatHoldItNarrowestFirst) {
  for (const uint64_t slot_size : {0U, 700U, 1500U}) {
    std::mt19937 random(static_cast<uint32_t>(slot_size));
    std::vector<std::array<int, 2>> ranges;
    std::string text = "from,to,name\n";
    for (size_t i = 0; i < 500; ++i) {
      const int start = static_cast<int>(random() % 1500) - 400;
      ranges.push_back({start, start + static_cast<int>(random() % (i % 100 == 0 ? 900 : 12))});
      text += concat(start, ',', ranges[i][1], ',', i, '\n');
    }
    const SharedDatabase database =
        build("t.csv", text,
              {.slot_size = slot_size == 0 ? std::nullopt : std::optional(slot_size),
               .range = "from,to"});
    ASSERT_GT(database->manifest().slot_count(), 5);
    for (int point = -410; point < 1400; ++point) {
      std::vector<std::tuple<int, int, size_t>> holding;
      for (size_t i = 0; i < ranges.size(); ++i) {
        const auto [start, end] = ranges[i];
        if (start <= point && point <= end) holding.emplace_back(end - start, start, i);
      }
      std::ranges::sort(holding);
      std::vector<std::string> names(holding.size());
      std::ranges::transform(holding, names.begin(),
                             [](const auto& one) { return concat(std::get<2>(one)); });
      ASSERT_EQ(names_at(database, concat(point)), join(names, " ")) << point;
    }
  }
}

TEST(Ranges, BlocksOfBothFamiliesStayApart) {
  const SharedDatabase blocks = ranges_of(
      "::/0,six\n0.0.0.0/0,four\n192.0.2.77/24,net\n192.0.2.1,host\n2001:DB8::/"
      "32,doc\n::ffff:198.51.100.0/120,mapped\n",
      "block");
  EXPECT_EQ(names_at(blocks, "192.0.2.1"), "host net four");
  EXPECT_EQ(names_at(blocks, "::ffff:192.0.2.255"), "net four");
  EXPECT_EQ(names_at(blocks, "192.0.3.0"), "four");
  EXPECT_EQ(names_at(blocks, " 198.51.100.9 "), "mapped four");
  EXPECT_EQ(names_at(blocks, "2001:db8:ffff::1"), "doc six");
  EXPECT_EQ(names_at(blocks, "::1"), "six");
  for (const char* unfit :
       {"example.com", "192.0.2", "192.0.2.0/24", "010.0.0.1", "2024-01-01", "-1"}) {
    EXPECT_THAT([&] { read_key(*blocks, unfit); }, fails(ErrorKind::kInput, unfit));
  }
}

TEST(Ranges, AnAddressIsItsIntegerUnlessTheIntegersAreLarge) {
  EXPECT_EQ(names_at(ranges_of("134744064,134744319,US\n"), "8.8.8.8"), "US");
  EXPECT_EQ(names_at(ranges_of("8.8.8.0,8.8.8.255,US\n"), "134744072"), "US");
  const SharedDatabase large =
      ranges_of("4000000000000000,18446744073709551615,card\n-9223372036854775808,-1,low\n");
  EXPECT_EQ(names_at(large, "18446744073709551615"), "card");
  EXPECT_EQ(names_at(large, "-5"), "low");
  EXPECT_THAT([&] { read_key(*large, "8.8.8.8"); }, fails(ErrorKind::kInput, "large integer"));
}

TEST(Ranges, DatesMayLackAnEnd) {
  const SharedDatabase terms =
      ranges_of("2024-02-28,2024-03-01,leap\n2024-01-01,,open\n,1969-12-31,early\n");
  EXPECT_EQ(names_at(terms, "2024-02-29"), "leap open");
  EXPECT_EQ(names_at(terms, "9999-12-31"), "open");
  EXPECT_EQ(names_at(terms, "1066-10-14"), "early");
  EXPECT_FALSE(read_key(*terms, "1970-01-01").found);
  EXPECT_THAT([&] { read_key(*terms, "2023-02-29"); }, fails(ErrorKind::kInput, "YYYY-MM-DD"));
  EXPECT_THAT([&] { read_key(*terms, "20240229"); }, fails(ErrorKind::kInput, "date"));
}

TEST(Ranges, MayBeMembersOfJson) {
  const std::string record = R"({"ip": {"from": "10.0.0.1", "to": "10.0.0.9"}})";
  EXPECT_EQ(names_at(build("t.jsonl", record, {.range = "ip.from,ip.to"}), "10.0.0.5"), record);
}

TEST(Ranges, BadOnesAreRefusedWithTheirLine) {
  for (const auto& [row, cause] : std::vector<std::pair<const char*, const char*>>{
           {"9,3", "ends before it starts"},
           {"1.2.3.4,::1", "different kinds"},
           {"::,::ffff:1.2.3.4", "split it"},
           {"1.5,2", "\"1.5\" is not"},
           {",", "\"\" is not"},
           {"2024-01-01,2024-01-02", "earlier ranges"},
           {"1,18446744073709551616", "within 64 bits"}}) {
    const auto attempt = std::bind_front(ranges_of, concat("1,2,a\n", row, ",b\n"), "from,to");
    EXPECT_THAT([&] { attempt(); }, fails(ErrorKind::kInput, cause));
    EXPECT_THAT([&] { attempt(); }, fails(ErrorKind::kInput, "line 3"));
  }
  EXPECT_THAT([] { ranges_of("10.0.0.0/33,a\n", "block"); },
              fails(ErrorKind::kInput, "not a CIDR block"));
  std::string deep = "from,to,name\n";
  for (int i = 0; i < 3000; ++i) deep += concat(i, ',', 9000 - i, ",nested\n");
  EXPECT_THAT([&] { build("t.csv", deep, {.max_value = kKiB, .range = "from,to"}); },
              fails(ErrorKind::kInput, "the ranges that overlap"));
}

TEST(Prefixes, PagesFollowEachOtherAndLeaveNothingOut) {
  std::mt19937 random(1);
  std::map<std::string, std::vector<std::string>> words;
  std::string text = "word,line\n";
  for (size_t i = 0; i < 900; ++i) {
    std::string word(1 + (random() % 11), 'a');
    for (char& letter : word) letter = "abc"[random() % 3];
    words[word].push_back(concat(i));
    text += concat(word, ',', i, '\n');
  }
  for (const uint64_t page : {1U, 7U}) {
    const SharedDatabase database =
        build("t.csv", text, {.key = "word", .sorted = true, .page = page});
    ASSERT_GT(database->manifest().slot_count(), 5);
    for (const auto& [word, lines] : words) ASSERT_EQ(names_at(database, word), join(lines, " "));
    for (const char* prefix : {"", "a", "bc", "cabb", "ccc", "A", "d", "abd"}) {
      KeyOptions options{.are_prefixes = true};
      for (auto next = words.lower_bound(prefix);;) {
        const auto is_match = [&] {
          return next != words.end() && next->first.starts_with(prefix);
        };
        std::vector<std::string> lines;
        for (size_t i = 0; i < page && is_match(); ++i, ++next)
          lines.push_back(join(next->second, " "));
        ASSERT_EQ(names_at(database, prefix, options), join(lines, " ")) << prefix;
        const KeptAnswer answer = read_key(*database, prefix, options);
        ASSERT_EQ(answer.has_more, is_match()) << prefix;
        if (!is_match()) break;
        options.after = answer.last_key;
      }
    }
  }
}

TEST(Prefixes, FollowTheKeyFormatAndItsParts) {
  const KeyOptions prefix{.are_prefixes = true};
  const SharedDatabase folded = build("t.csv", "word,n\nWhale,1\nwhat,2\n\u00C9cole,3\nwho,4\n",
                                      {.key_format = "caseless", .sorted = true});
  EXPECT_EQ(names_at(folded, "WHA", prefix), "1 2");
  EXPECT_EQ(names_at(folded, "e\u0301", prefix), "3");
  EXPECT_EQ(names_at(folded, "wha"), "");
  const SharedDatabase towns = build("t.csv", "a,b,n\nFR,Paris,1\nFR,\"P, au\",2\nUS,Paris,3\n",
                                     {.key = "a,b", .sorted = true, .page = 1});
  const std::string last = read_key(*towns, "FR,P", prefix).last_key;
  EXPECT_EQ(last, "FR,\"P, au\"");
  EXPECT_EQ(names_at(towns, "FR", {true, last}), "1");
  EXPECT_THAT([&] { read_key(*build("t.csv", numbered_csv(3)), "k", prefix); },
              fails(ErrorKind::kInput, "--sorted"));
}

TEST(Prefixes, AreNotTakenForWholeKeys) {
  const KeyOptions prefix{.are_prefixes = true};
  EXPECT_EQ(
      names_at(build("t.csv", "town,n\nNew York,1\nNewark,2\n", {.sorted = true}), "New ", prefix),
      "1");
  const SharedDatabase domains =
      build("t.csv", "domain,n\nads.example,1\nadsense.example,2\nb\u00FCcher.example,3\n",
            {.key_format = "domain", .sorted = true});
  EXPECT_EQ(names_at(domains, "ADS.", prefix), "1");
  EXPECT_EQ(names_at(domains, "", prefix), "1 2 3");
  EXPECT_EQ(names_at(domains, "b\u00FCcher.ex", prefix), "3");
  EXPECT_THAT([&] { read_key(*domains, "b\u00FC", prefix); },
              fails(ErrorKind::kInput, "within a label"));
#ifdef BLINDFETCH_HAS_PHONENUMBER
  const SharedDatabase phones =
      build("t.csv", "phone,n\n021 555 01 00,1\n", {.country = "CH", .sorted = true});
  EXPECT_EQ(names_at(phones, "+41 21", prefix), "1");
  EXPECT_THAT([&] { read_key(*phones, "4121", prefix); }, fails(ErrorKind::kInput, "with +"));
#endif
}

TEST(Sorted, MayBeEmpty) {
  EXPECT_FALSE(read_key(*ranges_of(""), "8.8.8.8").found);
  EXPECT_EQ(read_key(*build("t.csv", "k,v\n", {.sorted = true}), "", {true}).has_more, false);
}

TEST(Sorted, OptionsThatDoNotApplyAreRefused) {
  for (const auto& [options, cause] : std::vector<std::pair<BuildOptions, const char*>>{
           {{.key = "key", .range = "value"}, "leave out --key"},
           {{.partition = "value", .sorted = true}, "--partition"},
           {{.sorted = true, .page = 0}, "--page"},
           {{.page = 5}, "layout sorted"},
           {{.slot_size = 100, .sorted = true}, "raise --slot-size"}}) {
    const auto attempt = std::bind_front(build, "t.csv", numbered_csv(99), options);
    EXPECT_THAT([&] { attempt(); }, fails(ErrorKind::kInput, cause));
  }
}

TEST(Sorted, AForgedCatalogOrSlotIsRefusedWhateverTheKey) {
  const SharedDatabase database = ranges_of("1,2,a\n");
  v1::Manifest manifest = database->manifest();
  Bytes slot = slot_contents(database->slots(), manifest).all();
  slot[2] = 0x7F;  // the tag of the range's start
  EXPECT_THAT([&] { open_layout(manifest)->check_slots(0, ByteSource::viewing(slot)); },
              fails(ErrorKind::kVerification, "malformed"));
  manifest.set_slot_count(3);
  for (const std::string catalog : {"\2b\2a", "\2a", "\2a\5b", "\1\2a"}) {
    manifest.set_catalog_bytes(catalog.size());
    manifest.set_catalog_hash(std::string(text_of(sha256({bytes_of(catalog)}))));
    EXPECT_THAT([&] { open_layout(manifest)->set_catalog({catalog.begin(), catalog.end()}); },
                fails(ErrorKind::kVerification, "catalog"));
  }
}

}  // namespace
}  // namespace blindfetch::testing
