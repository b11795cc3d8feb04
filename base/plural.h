// A number with its noun, for messages.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"

namespace blindfetch {

// Returns "1 leaf" or "2 leaves".
inline std::string counted(uint64_t count, std::string_view one, std::string_view several) {
  return concat(count, ' ', count == 1 ? one : several);
}

// Returns "1 key" or "2 keys".
inline std::string counted(uint64_t count, std::string_view noun) {
  return counted(count, noun, concat(noun, 's'));
}

}  // namespace blindfetch
