// Keys whose digits, once joined, are probably not the number that was meant. Each function takes a
// key that has only its format's characters, and gives the reason or null.
#pragma once

#include <string_view>

namespace blindfetch {

const char* doubt_phone(std::string_view key);
const char* doubt_hex(std::string_view key);

}  // namespace blindfetch
