// Random updates of every kind of database, against a plain map.
#include <gtest/gtest.h>

#include <map>
#include <random>

#include "base/text.h"
#include "planner/lookup_price.h"
#include "tests/support/files.h"
#include "tests/support/local_server.h"

namespace blindfetch::testing {
namespace {

enum class Kind : uint8_t { kTable, kPartitions, kJson, kLong, kHashes, kSorted, kRanges };

struct Flavour {
  const char* name;
  Kind kind;
  BuildOptions options;
};

std::ostream& operator<<(std::ostream& out, const Flavour& flavour) { return out << flavour.name; }

// Keys are numbers, which each kind spells in its own way. A value is a number too.
using Model = std::map<size_t, std::vector<size_t>>;

class RandomUpdates : public ::testing::TestWithParam<Flavour> {
 protected:
  static constexpr size_t kKeys = 400;
  static constexpr size_t kPage = 3;

  static Kind kind() { return GetParam().kind; }

  static std::pair<size_t, size_t> range_of(size_t key) {
    const size_t start = key / 2 * 10;
    return {start, start + (key % 2 == 0 ? 7 : 5 * (key % 37))};
  }

  static std::string partition_of(size_t value) {
    return value % 50 == 0 ? concat("rare", value % 3) : concat('p', value % 2);
  }

  static std::string spelt(size_t key) {
    if (kind() == Kind::kHashes) return concat(std::string(36, 'A'), 1000 + key);
    if (kind() == Kind::kRanges)
      return concat(range_of(key).first, ',', range_of(key).second + key % 2);
    return concat('k', 1000 + key);
  }

  static Record record_of(size_t key, size_t value) {
    switch (kind()) {
      case Kind::kJson:
        return {concat(R"({"key": ")", spelt(key), R"(", "part": ")", partition_of(value),
                       R"(", "v": )", value, '}')};
      case Kind::kLong:
        return {spelt(key), prose(value % 9 == 0 ? 9000 : 20, value), ""};
      case Kind::kHashes:
        return {spelt(key), concat(value)};
      case Kind::kRanges:
        return {concat(range_of(key).first), concat(range_of(key).second + key % 2), concat(value)};
      default:
        return {spelt(key), concat(value), partition_of(value)};
    }
  }

  static std::string file_name() {
    if (kind() == Kind::kJson) return "in.jsonl";
    return kind() == Kind::kHashes ? "in.txt" : "in.csv";
  }

  static std::string text_of_records(const Model& model) {
    std::string text = kind() == Kind::kRanges ? "start,end,value\n" : "key,value,part\n";
    if (kind() == Kind::kJson || kind() == Kind::kHashes) text.clear();
    for (const auto& [key, values] : model) {
      for (const size_t value : values) {
        text += join(record_of(key, value), kind() == Kind::kHashes ? ":" : ",") + '\n';
      }
    }
    return text;
  }

  std::vector<size_t> some_values() {
    std::vector<size_t> values(kind() != Kind::kHashes && random_() % 5 == 0 ? 3 : 1);
    for (size_t& value : values) value = 1 + (random_() % 300);
    return values;
  }

  // Deletes come singly and in runs, which empty whole pages.
  Snapshot change(const Snapshot& earlier) {
    Model upserts;
    std::string deletes;
    for (size_t count = random_() % 4; count > 0; --count) {
      const size_t first = random_() % kKeys;
      const size_t end = std::min(kKeys, first + 1 + (random_() % 3 == 0 ? random_() % 25 : 0));
      for (size_t key = first; key < end; ++key) {
        model_.erase(key);
        deletes += spelt(key) + '\n';
      }
    }
    for (size_t count = random_() % 12; count > 0; --count)
      upserts[random_() % kKeys] = some_values();
    for (const auto& [key, values] : upserts) model_[key] = values;
    const auto apply = [&] {
      return with_changes(earlier, file_name(), text_of_records(upserts), deletes,
                          {.price = lookup_price});
    };
    const Snapshot next = apply();
    EXPECT_EQ(apply().manifest().version(), next.manifest().version()) << "another party's differs";
    return next;
  }

  void append_records(size_t key, std::vector<Record>& records,
                      const std::string& partition = "") const {
    if (!model_.contains(key)) return;
    for (const size_t value : model_.at(key)) {
      if (partition.empty() || partition_of(value) == partition)
        records.push_back(record_of(key, value));
    }
  }

  void expect_keys(const std::string& partition = "") {
    std::vector<std::string> keys(kKeys);
    for (size_t key = 0; key < kKeys; ++key) keys[key] = spelt(key);
    LookupOptions options;
    if (!partition.empty()) options.partition = partition;
    const Fetched fetched = get(server_, keys, options);
    for (size_t key = 0; key < kKeys; ++key) {
      std::vector<Record> records;
      append_records(key, records, partition);
      ASSERT_EQ(fetched.answers[key].records, records) << keys[key] << " in " << partition;
      ASSERT_EQ(fetched.answers[key].found, !records.empty());
    }
  }

  void expect_partitions() {
    std::map<std::string, uint64_t> sizes;
    for (const auto& [key, values] : model_) {
      for (const size_t value : values) ++sizes[partition_of(value)];
    }
    v1::DescribeRequest request;
    request.set_with_partitions(true);
    const v1::DescribeResponse described = server_.describe(request);
    std::map<std::string, uint64_t> listed;
    for (const auto& entry : described.databases(0).partitions().entries()) {
      listed[entry.value()] = entry.record_count();
    }
    ASSERT_EQ(listed, sizes);
    for (const auto& [partition, size] : sizes) expect_keys(partition);
  }

  // A page is asked for after every fourth key, starting with another in each round.
  void expect_pages(size_t round) {
    for (size_t after = round % 4; after < kKeys; after += 4) {
      const KeptAnswer page =
          get(server_, {"k"}, {.keys = {.are_prefixes = true, .after = spelt(after)}}).answers[0];
      std::vector<Record> records;
      auto next = model_.upper_bound(after);
      for (size_t i = 0; i < kPage && next != model_.end(); ++i)
        append_records((next++)->first, records);
      ASSERT_EQ(page.records, records) << "after " << after;
      ASSERT_EQ(page.has_more, next != model_.end()) << "after " << after;
      ASSERT_EQ(page.last_key, next == model_.end() ? "" : spelt(std::prev(next)->first));
    }
  }

  void expect_ranges() {
    std::vector<std::string> points;
    for (size_t point = 0; point < 5 * kKeys + 200; point += 3) points.push_back(concat(point));
    const Fetched fetched = get(server_, points);
    for (size_t i = 0; i < points.size(); ++i) {
      std::map<std::pair<size_t, size_t>, size_t> holding;  // by width, and then by start
      for (const auto& [key, values] : model_) {
        const size_t start = range_of(key).first;
        const size_t end = range_of(key).second + key % 2;
        if (start <= 3 * i && 3 * i <= end) holding[{end - start, start}] = key;
      }
      std::vector<Record> records;
      for (const auto& [order, key] : holding) append_records(key, records);
      ASSERT_EQ(fetched.answers[i].records, records) << points[i];
    }
  }

  void expect_answers(size_t round) {
    if (kind() == Kind::kRanges) {
      expect_ranges();
    } else {
      expect_keys();
    }
    if (GetParam().options.partition) expect_partitions();
    if (kind() == Kind::kSorted) expect_pages(round);
  }

  std::mt19937_64 random_;
  Model model_;
  LocalServer server_;
};

// $BLINDFETCH_SEEDS asks for more seeds than one.
TEST_P(RandomUpdates, AnswerAsAMapDoesAndCompactToAFreshBuild) {
  const char* wanted = secure_getenv("BLINDFETCH_SEEDS");
  BuildOptions options = GetParam().options;
  options.price = lookup_price;
  for (uint64_t seed = 0; seed < from_decimal(wanted == nullptr ? "" : wanted).value_or(1);
       ++seed) {
    random_.seed(seed);
    model_.clear();
    while (model_.size() < kKeys * 2 / 3) model_[random_() % kKeys] = some_values();
    Snapshot snapshot = build(file_name(), text_of_records(model_), options);
    size_t deltas = 0;
    for (size_t round = 1; round <= 16; ++round) {
      SCOPED_TRACE(concat("seed ", seed, ", round ", round));
      snapshot = change(snapshot);
      deltas += snapshot.delta ? 1 : 0;
      server_.publish(snapshot, {"trivial"});
      ASSERT_NO_FATAL_FAILURE(expect_answers(round));
      if (round % 4 != 0) continue;
      snapshot.top().verify();
      const SharedDatabase fresh = build(file_name(), text_of_records(model_), options);
      const SharedDatabase whole =
          compacted(snapshot, {.slot_size = options.slot_size, .price = lookup_price});
      ASSERT_EQ(whole->manifest().version(), fresh->manifest().version());
      EXPECT_EQ(snapshot.manifest().record_count(), fresh->manifest().record_count());
      EXPECT_EQ(snapshot.manifest().table().key_count(), fresh->manifest().table().key_count());
      if (round == 12) snapshot = whole;
    }
    EXPECT_GE(deltas, 14);
  }
}

INSTANTIATE_TEST_SUITE_P(
    Updates, RandomUpdates,
    ::testing::Values(Flavour{"table", Kind::kTable, {.slot_size = 64, .key_format = "caseless"}},
                      Flavour{"table_with_batches", Kind::kTable, {.batch = 8}},
                      Flavour{"partitions", Kind::kPartitions, {.partition = "part"}},
                      Flavour{"json", Kind::kJson, {.key = "key", .partition = "part"}},
                      Flavour{"long_values", Kind::kLong},
                      Flavour{"hashes", Kind::kHashes, {.slot_size = 128}},
                      Flavour{"hashes_with_batches", Kind::kHashes, {.batch = 8}},
                      Flavour{"sorted", Kind::kSorted, {.sorted = true, .page = 3}},
                      Flavour{"sorted_in_small_slots",
                              Kind::kSorted,
                              {.slot_size = 256, .sorted = true, .page = 3}},
                      Flavour{"ranges", Kind::kRanges, {.range = "start,end"}}),
    ::testing::PrintToStringParamName());

}  // namespace
}  // namespace blindfetch::testing
