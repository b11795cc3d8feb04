// A password as a list of hashes spells it.
#pragma once

#include <string>
#include <string_view>

namespace blindfetch {

// In hex. It never fails: the server names the algorithm, and a refusal would tell it something of
// the password. So where that is not UTF-8, NTLM takes each stray byte for a character.
std::string hash_password(std::string_view password, std::string_view algorithm);

}  // namespace blindfetch
