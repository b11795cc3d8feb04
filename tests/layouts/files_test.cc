#include "tests/support/files.h"

#include <gtest/gtest.h>

#include "layouts/files/reader.h"
#include "tests/support/errors.h"
#include "tests/support/local_server.h"

namespace blindfetch::testing {
namespace {

std::string file_in(const Database& database, const std::string& name) {
  const KeptAnswer answer = read_key(database, name);
  return answer.found ? std::string(text_of(answer.bytes)) : "absent";
}

TEST(Files, TensOfThousandsEachGiveTheirOwnBytesAndArePackedTightly) {
  std::map<std::string, std::string> tree;
  for (size_t i = 0; i < 20000; ++i) {
    tree[concat(i % 37, '/', i)] = concat(i, std::string(i % 500, 'x'));
  }
  const auto database = build_files(tree);
  const v1::Manifest& manifest = database->manifest();
  EXPECT_LT(database_bytes(manifest), manifest.files().file_bytes() / 100 * 104);

  LocalServer server;
  server.publish(database, {"trivial"});
  std::vector<std::string> names;
  names.reserve(tree.size());
  for (const auto& [name, contents] : tree) names.push_back(name);
  const Fetched fetched = get(server, names);
  for (size_t i = 0; i < names.size(); ++i) {
    ASSERT_EQ(text_of(fetched.answers[i].bytes), tree[names[i]]);
  }
}

TEST(Files, SmallOnesShareTheSlotsThatALargeOneSets) {
  std::map<std::string, std::string> tree{{"large", random_bytes(100000)}};
  for (size_t i = 0; i < 250; ++i) tree[concat(i)] = random_bytes(1000, i);
  const v1::Manifest manifest = build_files(tree)->manifest();
  EXPECT_EQ(manifest.slot_size(), 100008);
  EXPECT_EQ(manifest.slot_count(), 4);
  EXPECT_EQ(build_files(tree, {.slot_size = 400008})->manifest().slot_count(), 1);
  EXPECT_THAT([&] { build_files(tree, {.slot_size = 100007}); },
              fails(ErrorKind::kInput, "--slot-size must be from 100008"));
}

TEST(Files, ANameMatchesExactlyOrElseInAnySpellingOfItsAccents) {
  const auto one = build_files({{"cafe\u0301", "apart"}, {"Z\u00FCrich", "joined"}});
  EXPECT_EQ(file_in(*one, "caf\u00E9"), "apart");
  EXPECT_EQ(file_in(*one, "Zu\u0308rich"), "joined");
  EXPECT_EQ(file_in(*one, "cafe"), "absent");

  const auto both = build_files({{"e\u0301", "apart"}, {"\u00E9", "joined"}, {" ", "space"}});
  EXPECT_EQ(file_in(*both, "e\u0301"), "apart");
  EXPECT_EQ(file_in(*both, "\u00E9"), "joined");
  EXPECT_EQ(file_in(*both, " "), "space");
  EXPECT_THAT([&] { file_in(*both, "\xFF"); }, fails(ErrorKind::kInput, "not UTF-8"));
  EXPECT_THAT([&] { file_in(*both, "\u00E9 "); }, fails(ErrorKind::kInput, "several names"));
}

TEST(Files, TheVersionCoversTheNames) {
  EXPECT_NE(build_files({{"a", "x"}})->manifest().version(),
            build_files({{"b", "x"}})->manifest().version());
}

TEST(Files, AMalformedCatalogIsRefusedThoughItsHashMatches) {
  const v1::Manifest good = build_files({{"a", "x"}, {"b", "y"}})->manifest();
  const auto read = [&](const files::Entry& second, size_t cut = 0) {
    return [&good, second, cut] {
      Bytes catalog;
      files::append_entry(catalog, {"a", 0, 0, 1});
      files::append_entry(catalog, second);
      catalog.resize(catalog.size() - cut);
      v1::Manifest manifest = good;
      manifest.set_catalog_bytes(catalog.size());
      manifest.set_catalog_hash(std::string(text_of(sha256({catalog}))));
      files::read_catalog(manifest, catalog);
    };
  };
  EXPECT_NO_THROW(read({"b", 0, 248, 0})());
  for (const files::Entry& entry : std::vector<files::Entry>{{"a", 0, 0, 1},
                                                             {"", 0, 0, 1},
                                                             {"\xFF", 0, 0, 1},
                                                             {"b", 1, 0, 1},
                                                             {"b", 0, 248, 1},
                                                             {"b", 0, 1, UINT64_MAX},
                                                             {"b", 0, UINT64_MAX, 2}}) {
    EXPECT_THAT(read(entry), fails(ErrorKind::kVerification, "catalog is invalid"));
  }
  const std::string endless(4097, 'b');
  EXPECT_THAT(read({endless, 0, 0, 1}), fails(ErrorKind::kVerification, "too long"));
  for (const size_t cut : {1U, 5U, 29U}) {
    EXPECT_THAT(read({"b", 0, 0, 1}, cut), fails(ErrorKind::kVerification, "catalog is invalid"));
  }
}

TEST(Files, AnAlteredCatalogIsRefusedBeforeAnyQuery) {
  LocalServer server;
  server.publish(build_files({{"a", "x"}}), {"trivial"});
  for (const auto& change : std::vector<std::function<void(Bytes&)>>{
           [](Bytes& bytes) { bytes.back() = 'b'; }, [](Bytes& bytes) { bytes.pop_back(); },
           [](Bytes& bytes) { bytes.push_back(0); }, [](Bytes& bytes) { bytes.clear(); }}) {
    server.on_catalog = change;
    EXPECT_THAT([&] { get(server, {"a"}); }, fails(ErrorKind::kVerification, "catalog"));
    EXPECT_THAT(server.take_transcript(), ::testing::ElementsAre("describe", "catalog"));
  }
}

TEST(Files, AReplacementBeforeTheCatalogGivesTheNewFile) {
  LocalServer server;
  server.publish(build_files({{"a", "old"}}), {"trivial"});
  server.on_describe = [&](v1::DescribeResponse&) {
    server.publish(build_files({{"0", "other"}, {"a", "new"}}), {"trivial"});
  };
  EXPECT_EQ(text_of(get(server, {"a"}).answers[0].bytes), "new");
}

}  // namespace
}  // namespace blindfetch::testing
