#include "layouts/keys/phone.h"

#ifdef BLINDFETCH_HAS_PHONENUMBER
#include <phonenumbers/phonenumberutil.h>
#endif

#include <algorithm>
#include <array>
#include <cctype>

#include "base/error.h"
#include "base/text.h"

namespace blindfetch {
namespace {

// Zones 1 and 7 have codes of one digit. These have two, and the rest three.
size_t calling_code_digits(std::string_view digits) {
  constexpr std::string_view kTwoDigits =
      " 20 27 30 31 32 33 34 36 39 40 41 43 44 45 46 47 48 49 51 52 53 54 55 56 57 58"
      " 60 61 62 63 64 65 66 81 82 84 86 90 91 92 93 94 95 98 ";
  if (digits.starts_with('1') || digits.starts_with('7')) return 1;
  return kTwoDigits.find(concat(' ', digits.substr(0, 2), ' ')) != std::string_view::npos ? 2 : 3;
}

// Under these codes, Italy's among them, a number may itself start with a zero. Elsewhere that is
// the trunk prefix.
bool keeps_its_zero(std::string_view code) {
  constexpr std::array kCodes{"39",  "47",  "225", "226", "227", "229", "241", "242", "247",
                              "250", "378", "379", "687", "800", "808", "881", "888", "992"};
  return std::ranges::count(kCodes, code) > 0;
}

}  // namespace

std::string without_marks(std::string_view text) {
  std::string kept;
  for_each_character(text, [&](char32_t code, std::string_view bytes) {
    const bool is_mark = code == 0xAD || code == 0x61C || (code >= 0x200B && code <= 0x200F) ||
                         (code >= 0x202A && code <= 0x202E) || (code >= 0x2060 && code <= 0x2069);
    if (!is_mark) kept += bytes;
  });
  return kept;
}

std::string ascii_digits(std::string_view text) {
  std::string digits(text);
  std::erase_if(digits, [](char c) { return c < '0' || c > '9'; });
  return digits;
}

bool has_exit_code(std::string_view digits) {
  return digits.size() > 2 && digits.starts_with("00") && digits[2] != '0';
}

std::string international_form(std::string_view digits) {
  constexpr size_t kLeastWithTrunkPrefix = 9;  // a short code keeps all its digits
  if (has_exit_code(digits)) digits.remove_prefix(2);
  if (digits.empty() || digits.starts_with('0')) return std::string(digits);
  const std::string_view code = digits.substr(0, calling_code_digits(digits));
  std::string_view rest = digits.substr(code.size());
  if (digits.size() >= kLeastWithTrunkPrefix && rest[0] == '0' && rest[1] != '0' &&
      !keeps_its_zero(code)) {
    rest.remove_prefix(1);
  }
  return std::string("+").append(code).append(rest);
}

#ifdef BLINDFETCH_HAS_PHONENUMBER

using i18n::phonenumbers::PhoneNumber;
using i18n::phonenumbers::PhoneNumberUtil;

std::string require_country(std::string_view code) {
  std::string country(trim_ascii(code));
  for (char& c : country) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  const PhoneNumberUtil& library = *PhoneNumberUtil::GetInstance();
  std::set<std::string> known;
  library.GetSupportedRegions(&known);
  if (!known.contains(country)) {
    fail(ErrorKind::kInput, "the country ", quote(code),
         " is unknown; give its two letters of ISO 3166, such as CH, GB or US");
  }
  PhoneNumber example;
  library.GetExampleNumber(country, &example);
  return country;
}

std::optional<std::string> dialled_from(const std::string& country, const std::string& digits) {
  const PhoneNumberUtil& library = *PhoneNumberUtil::GetInstance();
  PhoneNumber number;
  const bool is_parsed =
      library.Parse(digits, country, &number) == PhoneNumberUtil::NO_PARSING_ERROR;
  // Lists have 00 before a foreign number even where it is dialled otherwise.
  if (digits.starts_with("00") && !(is_parsed && library.IsPossibleNumber(number))) return digits;
  if (!is_parsed) return std::nullopt;
  std::string text;
  library.Format(number, PhoneNumberUtil::E164, &text);
  return text;
}

#else

std::string require_country(std::string_view code) {
  fail(ErrorKind::kInput, "the country ", quote(code),
       " needs libphonenumber, which this build lacks; write each number with its country's code");
}

std::optional<std::string> dialled_from(const std::string& country, const std::string& /*digits*/) {
  return require_country(country);
}

#endif

}  // namespace blindfetch
