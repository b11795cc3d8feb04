// Tables of long values, and searches of long texts.
#include <gtest/gtest.h>

#include <sstream>

#include "base/text.h"
#include "ingest/update.h"
#include "layouts/registry.h"
#include "layouts/table/frames.h"
#include "planner/lookup_price.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/local_server.h"

namespace blindfetch::testing {
namespace {

using ::testing::HasSubstr;

std::string entry_text(size_t i) {
  return prose(i % 25 == 0 ? 9000 + (i * 7) : 40 + (i * 37 % 900), i);
}

std::string dictionary(size_t entries) {
  std::string text = "word,half,text\n";
  for (size_t i = 0; i < entries; ++i) text += concat('w', i, ',', i % 2, ',', entry_text(i), '\n');
  return text;
}

TEST(UnevenValues, AreCompressedAndPackedAndAllFound) {
  const std::string text = dictionary(2000) + "w3,1,again\n";
  const SharedDatabase plain = build("t.csv", text, {.no_compress = true, .price = lookup_price});
  const SharedDatabase packed = build("t.csv", text, {.partition = "half", .price = lookup_price});
  EXPECT_EQ(plain->manifest().layout_revision(), 1);
  EXPECT_EQ(packed->manifest().layout_revision(), 2);
  EXPECT_EQ(packed->manifest().slots_per_lookup(), 1);
  EXPECT_LT(2 * lookup_price(packed->manifest()).bytes, lookup_price(plain->manifest()).bytes);
  const SharedDatabase odd = packed->partitions().at("1");
  for (size_t i = 0; i < 2010; i += i < 60 ? 1 : 13) {
    const KeptAnswer answer = read_key(*packed, concat('w', i));
    ASSERT_EQ(answer.records, read_key(*plain, concat('w', i)).records);
    ASSERT_EQ(answer.found ? answer.records[0][2] : "", i < 2000 ? entry_text(i) : "");
    ASSERT_EQ(read_key(*odd, concat('w', i)).found, i % 2 == 1 && i < 2000);
  }
  EXPECT_TRUE(read_key(*packed->partitions().at("0"), "w50").found);
}

TEST(UnevenValues, ShortRowsStayReadableByEveryClient) {
  const v1::Manifest manifest =
      build("t.csv", numbered_csv(20000), {.price = lookup_price})->manifest();
  EXPECT_EQ(manifest.layout_revision(), 1);
  EXPECT_EQ(manifest.catalog_bytes(), 0);
}

TEST(UnevenValues, AnUpdateGivesWhatABuildWould) {
  const Folder folder;
  const std::string row = concat("w600,0,", prose(30000, 1), '\n');
  for (const bool no_compress : {false, true}) {
    const BuildOptions options{.no_compress = no_compress, .price = lookup_price};
    File output = File::temporary();
    const Updated updated = update_database(build("t.csv", dictionary(600), options),
                                            {folder.write("u.csv", "word,half,text\n" + row)},
                                            {.price = lookup_price}, {output}, std::cerr);
    EXPECT_EQ(updated.manifest.version(),
              build("t.csv", dictionary(600) + row, options)->manifest().version());
    EXPECT_EQ(updated.manifest.table().compression().empty(), no_compress);
  }
}

TEST(UnevenValues, TheFewThatSetThePriceAreNamed) {
  const Folder folder;
  const auto notices = [&](const std::string& text) {
    std::ostringstream out;
    build_path(folder.write("t.csv", text), {.price = lookup_price}, out);
    return out.str();
  };
  EXPECT_THAT(notices(concat(numbered_csv(30000), "huge,", prose(200000, 1), "\nlarge,",
                             prose(190000, 2), '\n')),
              HasSubstr(R"(pays for the records of "huge", "large"; without them it would move )"));
  EXPECT_EQ(notices(dictionary(2000)), "");
}

TEST(Frames, ExpandWithinOneBound) {
  table::FrameWriter writer;
  table::FrameReader reader;
  for (const std::string& records :
       {std::string("short"), random_bytes(5000), prose(5000, 1), std::string(200000, 'x')}) {
    const ByteView frame = writer.frame(bytes_of(records), false);
    EXPECT_LE(frame.size(), records.size() + 1);
    EXPECT_EQ(text_of(reader.expand(frame)), records);
  }
  const ByteView padded = writer.frame(Bytes(200000, 'x'), true);
  for (const size_t size : {0U, 3U, 9U, 1999U}) {
    EXPECT_THAT([&] { reader.expand(padded.first(size)); },
                fails(ErrorKind::kVerification, "malformed"))
        << size;
  }
}

TEST(Frames, ASpoiledOneFailsEveryKeyOfItsSlot) {
  const SharedDatabase database = build("t.csv", dictionary(600), {.price = lookup_price});
  const v1::Manifest& manifest = database->manifest();
  const auto layout = open_layout(manifest);
  std::string slot(
      text_of(slot_contents(database->slots().slice(0, manifest.slot_size()), manifest).all()));
  layout->check_slots(0, ByteSource::viewing(bytes_of(slot)));
  const size_t last_frame = slot.rfind("\x28\xB5\x2F\xFD");
  ASSERT_NE(last_frame, slot.find("\x28\xB5\x2F\xFD"));
  ++slot[last_frame + 5];  // its size
  EXPECT_THAT([&] { layout->check_slots(0, ByteSource::viewing(bytes_of(slot))); },
              fails(ErrorKind::kVerification, "malformed"));
}

TEST(Frames, OneKeyMayNotSpanSeveral) {
  const v1::Manifest manifest =
      build("t.csv", dictionary(600), {.price = lookup_price})->manifest();
  const auto check = [&](std::initializer_list<const char*> keys) {
    Bytes slot(table::kSlotHeaderBytes);
    for (const char* key : keys) {
      Bytes frame{0};
      for (const char* cell : {key, "0", "text"}) table::append_cell(frame, cell);
      table::append_cell(slot, text_of(frame));
    }
    slot.resize(contents_bytes(manifest));
    open_layout(manifest)->check_slots(0, ByteSource::viewing(slot));
  };
  check({"a", "b"});
  EXPECT_THAT([&] { check({"a", "b", "b"}); }, fails(ErrorKind::kVerification, "malformed"));
}

constexpr const char* kTales =
    "id,title,text\n1,Twin,The black cat\n2,Twin,A black dog\n3,Twin,The white CAT\n4,Last,\"cat, "
    "dog and black-bird\"\n";

std::string ids_for(const SharedDatabase& database, std::string_view search) {
  std::string ids;
  for (const Record& record : read_key(*database, search).records) ids += record[0];
  return ids;
}

TEST(Searches, GiveTheRecordsThatHaveEveryWord) {
  for (const std::vector<std::string>& show :
       {std::vector<std::string>{}, {"id", "text"}, {"ID", "title"}}) {
    const SharedDatabase tales = build("t.csv", kTales, {.keywords = "text", .show = show});
    EXPECT_EQ(ids_for(tales, "cat"), "134");
    EXPECT_EQ(ids_for(tales, "black cat"), "14");
    EXPECT_EQ(ids_for(tales, " Cat,  BLACK cat!"), "14");
    EXPECT_EQ(ids_for(tales, "dog black cat"), "4");
    EXPECT_FALSE(read_key(*tales, "white dog").found || read_key(*tales, "black unicorn").found);
    EXPECT_EQ(read_key(*tales, "white").records.at(0).size(), show.empty() ? 3 : 2);
  }
  EXPECT_EQ(ids_for(build("t.csv", kTales, {.keywords = "text"}), "black bird dog and cat"), "4");
}

TEST(Searches, TellApartRecordsThatShowTheSame) {
  const SharedDatabase titles = build("t.csv", kTales, {.keywords = "text", .show = {"title"}});
  EXPECT_FALSE(read_key(*titles, "white dog").found);
  EXPECT_THAT([&] { read_key(*titles, "cat dog and black"); },
              fails(ErrorKind::kInput, "at most 3"));
}

TEST(Searches, ShowMembersOfJson) {
  const std::string line = R"({"id": 7, "by": {"name": "Ann"}, "text": "black cat"})";
  EXPECT_EQ(read_key(*build("t.jsonl", line, {.keywords = "text", .show = {"id", "by.name"}}),
                     "cat black")
                .records,
            (std::vector<Record>{{"7", "Ann"}}));
  EXPECT_THAT([&] { build("t.jsonl", line, {.keywords = "text", .show = {"title"}}); },
              fails(ErrorKind::kInput, "for --show"));
}

TEST(Searches, AWordThatIsTooCommonIsNeverIgnored) {
  std::string text = "id,text\n";
  for (size_t i = 0; i < 300; ++i) text += concat(i, ",common w", i, '\n');
  const SharedDatabase table =
      build("t.csv", text + "300,alone\n", {.max_value = kKiB, .keywords = "text", .show = {"id"}});
  EXPECT_EQ(read_key(*table, "common alone").too_many, 300);
  EXPECT_EQ(ids_for(table, "common alone"), "");
  EXPECT_FALSE(read_key(*table, "common absent").found);
}

TEST(Searches, TheirTrafficDoesNotShowTheNumberOfWords) {
  for (const std::vector<std::string>& show : {std::vector<std::string>{}, {"id"}}) {
    LocalServer server;
    server.publish(build("t.csv", kTales, {.keywords = "text", .show = show}), {"chor"});
    const auto transcript = [&](const char* search) {
      get(server, {search, "dog"});
      return server.take_transcript();
    };
    const std::vector<std::string> usual = transcript("cat");
    for (const char* search : {"black cat", "a b c d e", "?"})
      EXPECT_EQ(transcript(search), usual) << search;
  }
}

TEST(Searches, ACopyUnderEachOfManyWordsIsRefusedAndShowIsLinear) {
  std::string text = "id,text\n1,";
  for (size_t i = 0; i < 10000; ++i) text += concat('w', i, ' ');
  EXPECT_THAT([&] { build("t.csv", text, {.keywords = "text"}); },
              fails(ErrorKind::kInput, "--show"));
  const SharedDatabase table = build("t.csv", text, {.keywords = "text", .show = {"id"}});
  EXPECT_LT(database_bytes(table->manifest()), 3 * text.size());
  EXPECT_EQ(ids_for(table, "w9999 w0"), "1");
}

}  // namespace
}  // namespace blindfetch::testing
