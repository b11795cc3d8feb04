// Phone numbers in the international form of E.164, as the key format `e164` has them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace blindfetch {

// Returns the text without the invisible marks that contact lists put round a number.
std::string without_marks(std::string_view text);

// Takes a number's digits, and whether a plus sign came before them. Returns a plus sign and the
// digits from the country's code on, or for a number in national form, which starts with a zero,
// its digits. These rules are fixed, and use no library's tables.
std::string international_form(std::string_view digits, bool has_plus);

// Returns the code in upper case. Throws kInput unless libphonenumber is there and knows the
// country. It loads that country's rules, so that no later call takes longer for doing so.
std::string require_country(std::string_view code);

// Returns the number that these digits reach when dialled in that country, after a plus sign or
// 00, or nothing if they reach none. The country must be one that `require_country` gave.
std::optional<std::string> dialled_from(const std::string& country, const std::string& digits);

}  // namespace blindfetch
