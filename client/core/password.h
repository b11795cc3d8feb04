// A password as a list of hashes spells it.
#pragma once

#include <string>
#include <string_view>

namespace blindfetch {

// Returns the hash of a UTF-8 password in hex: NTLM's if `algorithm` is "ntlm", and else SHA-1's.
std::string hash_password(std::string_view password, std::string_view algorithm);

}  // namespace blindfetch
