// Finds keys whose digits, once joined, are probably not the number that was meant.
#pragma once

#include <string_view>

namespace blindfetch {

// Each takes a key that fits its format, `phone` or `hex`, and returns why it is doubtful, or null.
const char* doubt_phone(std::string_view key);
const char* doubt_hex(std::string_view key);

}  // namespace blindfetch
