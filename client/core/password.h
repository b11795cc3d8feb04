// A password as a list of hashes spells it.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "client/core/options.h"

namespace blindfetch {

// Returns the hash of a UTF-8 password in hex: NTLM's if `algorithm` is "ntlm", and else SHA-1's.
std::string hash_password(std::string_view password, std::string_view algorithm);

// Has a look-up ask for the hash of each password, and refuse a database that is not a list of
// hashes. `passwords` must outlive the options.
void ask_for_passwords(std::span<const std::string> passwords, LookupOptions& options);

}  // namespace blindfetch
