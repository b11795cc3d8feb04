// The stream filter, from a selector to its matches.
#include <gtest/gtest.h>

#include <bit>
#include <numeric>

#include "base/text.h"
#include "filter/matches.h"
#include "filter/selector.h"
#include "filter/stream_filter.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"

namespace blindfetch::filter {
namespace {

using namespace blindfetch::testing;

class Filter : public ::testing::Test {
 protected:
  void select(const std::vector<std::string>& keys, uint32_t buckets) const {
    OutputFile selector(folder_ / "selector");
    OutputFile key(folder_ / "key");
    make_selector(keys, buckets, selector.file(), key.file());
    selector.publish(Durability::kKill);
    key.publish(Durability::kKill);
  }

  Matches run(const std::string& name, std::string_view stream, const StreamOptions& options = {}) {
    File selector = File::open(folder_ / "selector");
    OutputFile buffer(folder_ / "buffer");
    filter_stream(selector, File::open(folder_.write(name, stream)), options, buffer.file(),
                  notices_);
    buffer.publish(Durability::kKill);
    return open();
  }

  // Records of one cell.
  Matches evaluator(const std::vector<std::string>& lines, uint64_t capacity, uint32_t most_load,
                    std::optional<size_t> most_chunks = {}) const {
    File selector = File::open(folder_ / "selector");
    OutputFile buffer(folder_ / "buffer");
    v1::FilterHeader header;
    header.mutable_text()->add_columns("line");
    FilterEvaluator evaluator(read_selector(selector), header, capacity, buffer.file(), most_load,
                              most_chunks);
    for (const std::string& line : lines) {
      Bytes record;
      table::append_cell(record, line);
      evaluator.add(record);
    }
    evaluator.finish();
    buffer.publish(Durability::kKill);
    return open();
  }

  Matches open() const {
    File key = File::open(folder_ / "key");
    File buffer = File::open(folder_ / "buffer");
    return open_buffers(key, buffer);
  }

  static std::vector<uint64_t> numbers(const Matches& matches) {
    EXPECT_TRUE(matches.overflowed == 0 && !matches.truncated);
    std::vector<uint64_t> all;
    all.reserve(matches.records.size());
    for (const auto& [number, record] : matches.records) all.push_back(number);
    return all;
  }

  Folder folder_;
  std::ostringstream notices_;
};

using ::testing::ElementsAre;

TEST_F(Filter, GivesExactlyTheMatchesHoweverFewTheBuckets) {
  const std::string text =
      "who,what\nann,Tea time\nbob,from 10.0.0.7.\ntea,\"no,\nne\"\ncy,10.0.0.70 teas\n";
  for (const uint32_t buckets : {1U, 3U, 256U}) {
    select({"TEA", "10.0.0.7"}, buckets);
    const Matches all = run("t.csv", text);
    EXPECT_THAT(numbers(all), ElementsAre(0, 1, 2));
    EXPECT_THAT(table::read_cells(all.records.at(2)), ElementsAre("tea", "no,\nne"));
    EXPECT_THAT(numbers(run("t.csv", text, {.keywords = "what"})), ElementsAre(0, 1));
  }
  EXPECT_THAT(numbers(run("t.jsonl", "{\"tea\": 1}\n{\"a\": {\"b\": [\"tea\"]}}\n")),
              ElementsAre(1));
  EXPECT_THAT(numbers(run("t.log", "IP 10.0.0.7.443 > x, y\n1.10.0.0.7.2, z\n")), ElementsAre(0));
  EXPECT_THAT(numbers(run("t.log", "Trying 10.0.0.7...\nat 10.0.0.7.443.\n")), ElementsAre(0, 1));
  EXPECT_THAT(numbers(run("t.csv", "")), ElementsAre());
}

TEST_F(Filter, NoFileShowsTheKeysOrTheMatchesByItsSize) {
  select({"tea"}, 16);
  const std::string selector = read_file(folder_ / "selector");
  run("t.txt", "tea\n");
  const size_t buffer = read_file(folder_ / "buffer").size();
  select({"a", "b", "10.0.0.1"}, 16);
  EXPECT_EQ(read_file(folder_ / "selector").size(), selector.size());
  run("t.txt", std::string(100000, 'x') + "\ntea\n");
  EXPECT_EQ(read_file(folder_ / "buffer").size(), buffer);
}

TEST_F(Filter, ABufferThatCouldBeFullIsFollowedByAnother) {
  select({"tea"}, 1);
  const std::string line = "tea " + std::string(10000, 'x');
  const Matches full = evaluator(std::vector(100, line), kMiB, kMostLoad);
  EXPECT_EQ(numbers(full).size(), 100);
  EXPECT_EQ(full.buffers, 1);
  const Matches more = evaluator(std::vector(160, line), kMiB, kMostLoad);
  EXPECT_EQ(numbers(more).size(), 160);
  EXPECT_EQ(more.buffers, 2);
  EXPECT_THAT(table::read_cells(more.records.at(159)), ElementsAre(line));
}

TEST_F(Filter, ASelectorThatWantsMoreThanItSaysOverflowsAndIsTold) {
  const std::vector<std::string> keys{"a", "b", "c", "d", "e", "f", "g", "h"};
  select(keys, 64);
  File file = File::open(folder_ / "selector");
  v1::FilterSelector selector = read_selector(file);
  selector.set_max_keys(1);
  OutputFile understated(folder_ / "selector");
  write_start(understated.file(), kSelectorFile);
  write_message(understated.file(), selector);
  understated.publish(Durability::kKill);
  const std::string line = join(keys, " ") + std::string(10000, '-');
  const Matches matches = evaluator(std::vector(100, line), kMiB, kMostLoad);
  EXPECT_EQ(matches.overflowed, 1);
  for (const auto& [number, record] : matches.records)
    EXPECT_THAT(table::read_cells(record), ElementsAre(line));
}

TEST(FilterFill, CountsTheFullestBuckets) {
  constexpr size_t kBuckets = 9;
  constexpr size_t kMost = 40;
  for (const size_t wanted : {1U, 3U, 9U, 20U}) {
    Fill fill(kBuckets, wanted, kMost);
    std::vector<size_t> chunks(kBuckets);
    for (const char choice : random_bytes(3000, wanted)) {
      const size_t bucket = std::countr_zero(static_cast<uint8_t>(choice));
      ++chunks[bucket];
      std::vector<size_t> sorted = chunks;
      std::ranges::sort(sorted, std::greater());
      sorted.resize(wanted);
      const bool fits = std::reduce(sorted.begin(), sorted.end()) <= kMost;
      ASSERT_EQ(fill.has_room(bucket), fits);
      if (fits) {
        fill.add(bucket);
      } else {
        fill.clear();
        std::ranges::fill(chunks, 0);
      }
    }
  }
}

TEST_F(Filter, RecordsRunOnFromOneBufferIntoTheNext) {
  select({"tea"}, 2);
  std::vector<std::string> lines;
  lines.reserve(30);
  for (size_t i = 0; i < 30; ++i) {
    lines.push_back(concat(i % 3 == 0 ? "tea " : "milk ", std::string(i * 701, '-')));
  }
  const Matches matches = evaluator(lines, 300 * kKiB, 2);
  EXPECT_GT(matches.buffers, 3);
  EXPECT_EQ(numbers(matches).size(), 10);
  for (const auto& [number, record] : matches.records)
    EXPECT_EQ(table::read_cells(record)[0], lines[number]);
}

// The worst contents: one bucket's error meets the same greatest coefficients every time.
// The filter must go on in a new buffer before a cell fails.
TEST_F(Filter, NoiseStaysInBoundsUpToTheLoadThatStartsANewBuffer) {
  select({"tea"}, 2);
  File file = File::open(folder_ / "selector");
  const uint64_t seed = read_selector(file).seed();
  std::string other = "w";
  while (bucket_of(other, seed, 2) == bucket_of("tea", seed, 2)) other += 'w';
  std::vector lines(70, other + std::string(500000, '\x7F'));
  lines[3] = lines[69] = "tea";
  const Matches matches = evaluator(lines, 1, kMostLoad, 100000);
  EXPECT_EQ(matches.buffers, 2);
  EXPECT_THAT(numbers(matches), ElementsAre(3, 69));
}

TEST_F(Filter, TheWrongFileIsNamed) {
  select({"tea"}, 4);
  run("t.txt", "tea\n");
  const std::string whole = read_file(folder_ / "buffer");
  folder_.write("buffer", whole.substr(0, whole.size() - 1));
  EXPECT_TRUE(open().truncated);
  folder_.write("buffer", whole + whole);
  EXPECT_THAT([&] { open(); }, fails(ErrorKind::kInput, "one file at a time"));
  folder_.write("buffer", whole);
  flip_bit(folder_ / "buffer", 5000);
  EXPECT_THAT([&] { open(); }, fails(ErrorKind::kVerification, "damaged"));
  folder_.write("buffer", whole);
  select({"tea"}, 4);
  EXPECT_THAT([&] { open(); }, fails(ErrorKind::kInput, "another selector"));
  folder_.write("selector", read_file(folder_ / "key"));
  EXPECT_THAT([&] { run("t.txt", ""); }, fails(ErrorKind::kInput, "not a filter's selector"));
  EXPECT_THAT([&] { select({"green tea"}, 4); }, fails(ErrorKind::kInput, "neither one word"));
}

TEST(FilterKeys, AreFoundUnderEveryLinksHeader) {
  const std::string packet =
      "450000140000000040110000"
      "0a000001"
      "0a000002";
  const std::string macs(24, '0');
  const std::vector<std::tuple<int, std::string, size_t>> frames{
      {1, macs + "0800" + packet, 1},
      {1,
       macs +
           "88a80001"
           "81000002"
           "0800" +
           packet,
       1},
      {1, macs + "86dd" + packet, 0},
      {1, macs + "0800" + packet.substr(0, 38), 0},
      {1, macs + "8100", 0},
      {113, macs + "00000800" + packet, 1},
      {276, "0800" + std::string(36, '0') + packet, 1},
      {0, "02000000" + packet, 1},
      {228, packet, 1}};
  for (const auto& [link_type, frame, count] : frames) {
    v1::FilterHeader header;
    header.mutable_packets()->set_link_type(link_type);
    header.mutable_packets()->set_by_destination(true);
    const Bytes record =
        from_hex(std::string(2 * sizeof(PacketStart), '0') + frame).value_or(Bytes());
    EXPECT_EQ(KeyFinder(header).keys_of(record), std::vector(count, normal_key("10.0.0.2")))
        << frame;
  }
}

TEST_F(Filter, FindsEachHostOfTheSampleCapture) {
  const auto path = public_data("pcap/http.pcap");
  if (!exists(path)) GTEST_SKIP() << "http.pcap is not in $BLINDFETCH_TEST_DATA";
  const std::string capture = read_file(path);
  for (const auto& [host, packets] : {std::pair("145.254.160.237", 20),
                                      {"65.208.228.223", 18},
                                      {"216.239.59.99", 4},
                                      {"145.253.2.203", 1},
                                      {"192.0.2.1", 0}}) {
    select({host}, 2);
    const Matches matches = run("c", capture, {.address = "source"});
    EXPECT_EQ(numbers(matches).size(), packets);
    for (const auto& [number, record] : matches.records) {
      EXPECT_NE(capture.find(text_of(record).substr(sizeof(PacketStart))), std::string::npos);
    }
  }
  select({"145.254.160.237"}, 256);
  EXPECT_EQ(numbers(run("c", capture, {.address = "destination"})).size(), 23);
  EXPECT_EQ(numbers(run("c", capture)).size(), 43);
  EXPECT_EQ(numbers(run("c", capture.substr(0, capture.size() - 1))).size(), 42);
}

}  // namespace
}  // namespace blindfetch::filter
