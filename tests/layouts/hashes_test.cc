// Lists of password hashes: their forms, their size, and passwords against them.
#include <gtest/gtest.h>

#include "base/text.h"
#include "client/core/password.h"
#include "layouts/hashes/collector.h"
#include "layouts/hashes/reader.h"
#include "layouts/registry.h"
#include "tests/support/databases.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"

namespace blindfetch::testing {
namespace {

std::string hash_of(size_t index, size_t bytes = 20) {
  return to_hex(ByteView(sha256({bytes_of(concat(index))})).first(bytes));
}

std::string count_of(const SharedDatabase& database, const std::string& hash) {
  const KeptAnswer answer = read_key(*database, hash);
  return answer.found ? answer.records[0][1] : "absent";
}

TEST(Hashes, EveryEntryComesBackFromUnderTwelveBytes) {
  constexpr size_t kCount = 60000;
  std::string text;
  for (size_t i = 0; i < kCount; ++i) text += concat(hash_of(i), ':', kCount / (i + 1) * 3, "\r\n");
  const auto database = build("pwned.txt", text);
  EXPECT_LE(database->file_bytes(), 12 * kCount);
  EXPECT_EQ(database->manifest().slots_per_lookup(), 2);
  for (size_t i = 0; i < kCount + 3000; ++i) {
    ASSERT_EQ(count_of(database, hash_of(i)), i < kCount ? concat(kCount / (i + 1) * 3) : "absent");
  }
}

// With slots this many and small, some hashes share their kept bits with the start of a home.
TEST(Hashes, OneWhoseDroppedBitsDecideItsHomeIsFound) {
  std::string text;
  std::vector<std::string> all;
  for (size_t i = 0; i < 400000; ++i) text += all.emplace_back(hash_of(i)) + ":1\n";
  const auto database = build("pwned.txt", text, {.slot_size = 128});
  const uint64_t homes = database->manifest().hashes().home_slots();
  const uint64_t low = (uint64_t{1} << hashes::dropped_home_bits(false, false)) - 1;
  size_t between = 0;
  for (const std::string& hash : all) {
    const uint64_t home = hashes::Mixed(hashes::parse_hash(hash)).home;
    if (home_slot(home & ~low, homes) == home_slot(home | low, homes)) continue;
    ++between;
    EXPECT_EQ(count_of(database, hash), "1");
  }
  EXPECT_GE(between, 5);
}

TEST(Hashes, AFolderOfRangesIsTheSameList) {
  for (const size_t bytes : {20U, 16U}) {
    std::string whole;
    std::map<std::string, std::string> files{{"sha1.index", "x"}};
    for (size_t i = 0; i < 300; ++i) {
      const std::string line = concat(i % 7, "0A1B", hash_of(i, bytes).substr(5), ':', i);
      whole += (i % 50 == 0 ? "\uFEFF" : "") + line + '\n';
      std::string& file = files[line.substr(0, 5) + ".txt"];
      file += (file.empty() ? "" : "\r\n") + line.substr(5);
    }
    const auto database = build_files(files);
    EXPECT_EQ(database->manifest().hashes().algorithm(), bytes == 20 ? "sha1" : "ntlm");
    EXPECT_EQ(database->manifest().version(), build("list.txt", whole)->manifest().version());
    for (auto& [name, text] : files) {
      for (const char c : std::exchange(text, {})) text += {c, 0};
    }
    EXPECT_EQ(build_files(files, {.encoding = "utf-16le"})->manifest().version(),
              database->manifest().version());
  }
  EXPECT_TRUE(build_files({{"ABCDE.txt", "a letter"}})->manifest().has_files());
}

TEST(Hashes, CountsOfAnySizeAndRepeatsAreKept) {
  using enum table::OnDuplicate;
  const std::string text = concat(hash_of(0), ":0\n", hash_of(1), ':', hashes::kMaxCount, '\n',
                                  hash_of(2), ":5\n", hash_of(2), ":7");
  EXPECT_EQ(count_of(build("p.txt", text), hash_of(0)), "absent");
  EXPECT_EQ(count_of(build("p.txt", text), hash_of(1)), concat(hashes::kMaxCount));
  for (const auto& [policy, count] : {std::pair(kAll, "12"), {kFirst, "5"}, {kLast, "7"}}) {
    EXPECT_EQ(count_of(build("p.txt", text, {.on_duplicate = policy}), hash_of(2)), count);
  }
  EXPECT_THAT([&] { build("p.txt", text, {.on_duplicate = kError}); },
              fails(ErrorKind::kInput, "line 4 repeats the hash of line 3"));
  EXPECT_EQ(count_of(build("p.txt", "", {.layout = "hashes"}), hash_of(0)), "absent");
}

TEST(Hashes, BadInputNamesItsLine) {
  const std::string first = hash_of(0) + ":1\n";
  for (const std::string& line : {hash_of(1), hash_of(1) + ":-1", hash_of(1, 19) + ":1",
                                  hash_of(1, 16) + ":1", hash_of(1) + ':' + std::string(20, '9')}) {
    EXPECT_THAT([&] { build("p.txt", first + line); }, fails(ErrorKind::kInput, "p.txt: line 2: "));
  }
  EXPECT_THAT([&] { read_key(*build("p.txt", first), "hunter2"); },
              fails(ErrorKind::kInput, "blindfetch password"));
}

TEST(Hashes, AServersMalformedSlotIsRefused) {
  const v1::Manifest manifest = build("p.txt", hash_of(0) + ":1")->manifest();
  for (const int fill : {0xFF, 0x80}) {
    const Bytes slot(contents_bytes(manifest), static_cast<uint8_t>(fill));
    EXPECT_THAT([&] { open_layout(manifest)->check_slots(0, ByteSource::viewing(slot)); },
                fails(ErrorKind::kVerification, "malformed"));
  }
}

TEST(Passwords, HashAsTheListsHaveThem) {
  EXPECT_EQ(hash_password("password", "sha1"), "5baa61e4c9b93f3f0682250b6cf8331b7ee68fd8");
  EXPECT_EQ(hash_password("password", "ntlm"), "8846f7eaee8fb117ad06bdd830b7586c");
  EXPECT_EQ(hash_password("", "ntlm"), "31d6cfe0d16ae931b73c59d7e0c089c0");
  EXPECT_EQ(hash_password("caf\u00E9\U0001F5FC", "ntlm"), "a453edcbde29d15c9f1e5bb5238f390e");
}

}  // namespace
}  // namespace blindfetch::testing
