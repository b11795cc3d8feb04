// A password as a list of hashes spells it.
#pragma once

#include <string>
#include <string_view>

namespace blindfetch {

// In hex, of a password in UTF-8.
std::string hash_password(std::string_view password, std::string_view algorithm);

}  // namespace blindfetch
