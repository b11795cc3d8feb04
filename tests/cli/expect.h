// What every failure of a program looks like.
#pragma once

#include <gmock/gmock.h>

#include <algorithm>

#include "tests/support/programs.h"

namespace blindfetch::testing {

inline void expect_error(const Finished& finished, int code, const std::string& cause) {
  SCOPED_TRACE(finished.err);
  EXPECT_EQ(finished.code, code);
  EXPECT_THAT(finished.err, ::testing::HasSubstr(cause));
  EXPECT_EQ(std::ranges::count(finished.err, '\n'), 1);
  EXPECT_EQ(finished.out, "");
}

}  // namespace blindfetch::testing
