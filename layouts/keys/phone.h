// Phone numbers in the international form of E.164, as the key format `e164` has them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace blindfetch {

// Returns the text without the invisible marks that contact lists put round a number.
std::string without_marks(std::string_view text);

// Returns the digits 0 to 9 in a text.
std::string ascii_digits(std::string_view text);

// Returns whether a number's digits start with the 00 of a call abroad.
bool has_exit_code(std::string_view digits);

// Takes a number's digits. Returns a plus sign and the digits from the country's code on, or if
// they start with a trunk prefix, the digits. These rules are fixed, and use no library's tables.
std::string international_form(std::string_view digits);

// Returns the code in upper case. Throws kInput unless libphonenumber is there and knows the
// country. It loads that country's rules, so that no later call takes longer for doing so.
std::string require_country(std::string_view code);

// Returns the number that these digits reach when dialled in that country, after a plus sign or
// 00, or nothing if they reach none. The country must be one that `require_country` gave.
std::optional<std::string> dialled_from(const std::string& country, const std::string& digits);

}  // namespace blindfetch
