#include "layouts/keys/doubtful_keys.h"

#include <algorithm>
#include <string>

#include "base/text.h"

namespace blindfetch {
namespace {

constexpr const char* kFraction =
    "it ends in a decimal fraction, as a spreadsheet writes numbers; export the column as text";
constexpr const char* kSeveral = "it looks like several numbers; give each as a key of its own";

// No whole phone number is shorter. The longest has 15 digits, after a prefix such as 011.
constexpr size_t kLeastDigits = 7;
constexpr size_t kMostDigits = 18;

size_t count_digits(std::string_view text) {
  return static_cast<size_t>(
      std::ranges::count_if(text, [](char c) { return c >= '0' && c <= '9'; }));
}

// As 911.0 and 15555550100.5 are, and as 555.0100 and +1.5555550100 are not.
bool is_decimal(std::string_view key) {
  const size_t dot = key.rfind('.');
  if (dot == std::string_view::npos) return false;
  const std::string_view whole = key.substr(0, dot);
  const std::string_view fraction = key.substr(dot + 1);
  if (!from_decimal(fraction)) return false;
  if (fraction == "0") return true;
  return whole.find('.') == std::string_view::npos &&
         (count_digits(whole) >= kLeastDigits ? from_decimal(whole.substr(1)).has_value()
                                              : fraction == "00");
}

// Whether a space or a dash parts it into two whole numbers that are written alike.
bool has_like_halves(std::string_view key) {
  std::string shape(key);
  std::ranges::replace_if(shape, [](char c) { return c >= '0' && c <= '9'; }, '0');
  const std::string_view text = shape;
  const std::string_view first = trim_ascii(text.substr(0, (text.size() - 1) / 2));
  return count_digits(first) >= kLeastDigits && text.ends_with(first) &&
         count_digits(text) == 2 * count_digits(first);
}

}  // namespace

const char* doubt_phone(std::string_view key) {
  key = trim_ascii(key);
  if (count_digits(key) + (key.starts_with('+') ? 1 : 0) == key.size()) return nullptr;
  if (is_decimal(key)) return kFraction;
  // A slash may follow an area code, as in 030/1234567 and +49 (0)6221/123456.
  const size_t longest_code = key.starts_with('+') || key.starts_with("00") ? 9 : 6;
  const auto digits_before = [&](char mark) {
    const size_t at = key.rfind(mark);
    return at == std::string_view::npos ? 0 : count_digits(key.substr(0, at));
  };
  const bool several = digits_before('+') > 0 || digits_before('/') > longest_code ||
                       count_digits(key) > kMostDigits || has_like_halves(key);
  return several ? kSeveral : nullptr;
}

const char* doubt_hex(std::string_view key) {
  key = trim_ascii(key);
  if (key.ends_with(".0") && from_decimal(key.substr(0, key.size() - 2))) return kFraction;
  if (key.find(':') == std::string_view::npos) return nullptr;
  // Some systems print 00:1a:0b as 0:1a:b.
  for (size_t start = 0; start < key.size();) {
    const size_t end = std::min(key.find(':', start), key.size());
    // A prefix of 28 or 36 bits ends in half a byte.
    const bool may_be_half =
        end == key.size() && start < std::string_view("00:00:00:00:00:").size();
    if (end - start == 1 && !may_be_half) return "it lacks leading zeros; write two digits a byte";
    start = end + 1;
  }
  return nullptr;
}

}  // namespace blindfetch
