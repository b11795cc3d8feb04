#include "host/storage/slot_matrix.h"

#include <gtest/gtest.h>

#include "tests/support/databases.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"

namespace blindfetch::testing {
namespace {

TEST(Stripes, CoverTheColumnsEvenlyAndGiveEachDeviceAsMany) {
  const auto widths = [](uint64_t columns, uint64_t widest, size_t devices) {
    std::vector<uint64_t> all;
    uint64_t next = 0;
    for (const Stripe& stripe : cut_stripes(columns, 10, widest, devices)) {
      EXPECT_EQ(stripe.first_column, std::exchange(next, next + stripe.columns));
      all.push_back(stripe.columns);
    }
    return all;
  };
  using ::testing::ElementsAre;
  EXPECT_THAT(widths(70, 1000, 1), ElementsAre(70));
  EXPECT_THAT(widths(70, 1000, 3), ElementsAre(30, 20, 20));
  EXPECT_THAT(widths(70, 60, 2), ElementsAre(20, 20, 20, 10));
  EXPECT_THAT(widths(20, 1, 3), ElementsAre(10, 10));
}

// Straight from SlotView's definition.
Bytes expected_rows(const Bytes& slots, const SlotView& view, const Stripe& stripe,
                    uint64_t first) {
  const uint64_t rows_per_run = divide_up(view.span, view.columns);
  Bytes rows;
  for (uint64_t row = first; row < view.rows; ++row) {
    for (uint64_t column = 0; column < stripe.columns; ++column) {
      const uint64_t within = (row % rows_per_run * view.columns) + stripe.first_column + column;
      const uint64_t at = (row / rows_per_run * view.stride) + within;
      rows.push_back(within < view.span && at < slots.size() ? slots[at] : 0);
    }
  }
  return rows;
}

TEST(SlotRows, AreTheSameHoweverTheyAreRead) {
  const auto database = build_array(random_bytes(size_t{1000} * 1001), 1001);
  const Bytes slots = database->slots().all();
  const std::vector<std::pair<SlotView, Stripe>> shapes{
      {{4096, 4096, 250, 4096}, {0, 4096}},         {{2018, 2018, 503, 2048}, {0, 2048}},
      {{5045, 5045, 600, 2048}, {0, 2048}},         {{1009, 3027, 1000, 3100}, {0, 3100}},
      {{5045, 5045, 600, 2048}, {700, 1001}},       {{150001, 150001, 8, 160000}, {3, 70001}},
      {{150001, 150001, 8, 160000}, {80000, 80000}}};
  for (const auto& [view, stripe] : shapes) {
    for (const uint64_t first : {uint64_t{0}, uint64_t{1}, view.rows - 1}) {
      SCOPED_TRACE(concat(view.stride, ' ', stripe.first_column, ' ', first));
      const Bytes expected = expected_rows(slots, view, stripe, first);
      Bytes rows(expected.size(), 0xEE);
      read_rows(database->slots(), view, stripe, first, rows);
      EXPECT_TRUE(rows == expected);
      const size_t size = round_up(expected.size(), kPageBytes) + (kSparePages * kPageBytes);
      const auto pages = allocate_aligned(size);
      const ByteSpan buffer(pages.data<uint8_t>(), size);
      std::ranges::fill(buffer, 0xEE);
      EXPECT_TRUE(std::ranges::equal(
          read_rows(*database, view, stripe, first, view.rows - first, buffer, Access::kDirect),
          expected));
    }
  }
}

// A file system without direct reads refuses them as any does one that is not aligned.
TEST(DirectReads, FallBackToBufferedOnesAndReportAShortFile) {
  const Folder folder;
  const std::string contents = random_bytes(3 * kPageBytes);
  const File file = File::open(folder.write("data", contents));
  const DirectReader reader(file);
  const auto pages = allocate_aligned(2 * kPageBytes);
  const ByteSpan buffer(pages.data<uint8_t>(), 2 * kPageBytes);
  EXPECT_THAT(
      [&] { reader.read_at(2 * kPageBytes, buffer, Access::kDirect); },
      fails(ErrorKind::kVerification, "data is truncated: nothing to read at offset 12288"));
  for (const size_t offset : {kPageBytes, size_t{1}, kPageBytes}) {
    reader.read_at(offset, buffer, Access::kDirect);
    EXPECT_TRUE(text_of(buffer) == contents.substr(offset, buffer.size()));
  }
}

}  // namespace
}  // namespace blindfetch::testing
