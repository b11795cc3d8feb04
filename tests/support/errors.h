// Matches a call that fails with one kind of Error.
#pragma once

#include <gmock/gmock.h>

#include "base/error.h"

namespace blindfetch::testing {

// For EXPECT_THAT([&] { ... }, fails(kind, "part of the message")).
inline auto fails(ErrorKind kind, const std::string& text = "") {
  using ::testing::Property;
  return ::testing::Throws<Error>(::testing::AllOf(
      Property(&Error::kind, kind), Property(&Error::what, ::testing::HasSubstr(text))));
}

}  // namespace blindfetch::testing
