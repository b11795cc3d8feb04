#include <gtest/gtest.h>

#include "tests/support/databases.h"
#include "tests/support/errors.h"

namespace blindfetch::testing {
namespace {

TEST(Array, ASlotHoldsTheWholeRecordsThatFit256Bytes) {
  const auto slot_size = [](size_t record) {
    return build_array(std::string(record, 'x'), record)->manifest().slot_size();
  };
  EXPECT_EQ(slot_size(1), 264);
  EXPECT_EQ(slot_size(100), 208);
  EXPECT_EQ(slot_size(257), 265);
}

TEST(Array, AGivenSlotSizeIncludesTheCheck) {
  const auto database = build("a.bin", "aabbccddee", {.slot_size = 13, .record_size = 2});
  EXPECT_EQ(database->manifest().slot_count(), 3);
  EXPECT_EQ(text_of(read_key(*database, "4").bytes), "ee");
  EXPECT_THAT([] { build("a.bin", "aa", {.slot_size = 9, .record_size = 2}); },
              fails(ErrorKind::kInput, "--slot-size must be from 10"));
}

TEST(Array, AnEmptyOneHasASlotAndNoRecord) {
  const auto database = build_array("", 4);
  EXPECT_EQ(database->manifest().slot_count(), 1);
  EXPECT_THAT([&] { read_key(*database, "0"); }, fails(ErrorKind::kInput, "out of range"));
}

TEST(Array, APartialRecordIsRefused) {
  EXPECT_THAT([] { build_array("abcde", 2); }, fails(ErrorKind::kInput, "whole number"));
  EXPECT_THAT([] { build_array("abcde", 0); }, fails(ErrorKind::kInput, "--record-size"));
}

}  // namespace
}  // namespace blindfetch::testing
