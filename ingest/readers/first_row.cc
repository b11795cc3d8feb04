#include "ingest/readers/first_row.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace blindfetch {
namespace {

enum class Shape : uint8_t {
  kText,
  kYear,    // which often names a column
  kNumber,  // or a phone number, a date, a time or an IPv4 address
  kHex,     // a hash, a UUID, or a hardware or IPv6 address
  kLink,    // a URL or an email address
  kDomain,
};

Shape shape_of(std::string_view cell) {
  const auto has = [&](std::string_view some) {
    return cell.find_first_of(some) != std::string_view::npos;
  };
  const auto has_only = [&](std::string_view some) {
    return cell.find_first_not_of(some) == std::string_view::npos;
  };
  const uint64_t number = from_decimal(cell).value_or(0);
  if (number >= 1900 && number <= 2100) return Shape::kYear;
  if (has("0123456789") && has_only("0123456789+-.,:/()%$ TZ")) return Shape::kNumber;
  if (cell.size() >= 6 && has("0123456789") && has_only("0123456789abcdefABCDEF:-/")) {
    return Shape::kHex;
  }
  if (has(" ") || !has(".")) return Shape::kText;
  if (cell.find("://") != std::string_view::npos || cell.find('@', 1) != std::string_view::npos)
    return Shape::kLink;
  return cell.starts_with('.') || cell.ends_with('.') ? Shape::kText : Shape::kDomain;
}

// With each run of digits as one zero, so SKU-17 and SKU-204 are alike, and 4 and -1.5 too.
std::string pattern_of(std::string_view cell) {
  std::string pattern;
  for (const char c : cell) {
    const bool is_digit = c >= '0' && c <= '9';
    if (!is_digit || !pattern.ends_with('0')) pattern += is_digit ? '0' : c;
  }
  return pattern == "0.0" || pattern == "-0" || pattern == "-0.0" ? "0" : pattern;
}

bool is_short_code(std::string_view cell) {
  return cell.size() > 1 && cell.size() <= 4 &&
         std::ranges::all_of(cell, [](char c) { return c >= 'A' && c <= 'Z'; });
}

bool is_usual_name(std::string_view cell) {
  constexpr std::array kNames{"code", "country", "date",  "description", "id",
                              "key",  "name",    "title", "type",        "value"};
  return std::ranges::count(kNames, ascii_lower(cell)) > 0;
}

enum class Sign : uint8_t { kNone, kName, kLikelyValue, kValue };

// `below` has the column's other cells that hold anything.
Sign sign_of(const std::string& cell, bool is_key, std::span<const std::string_view> below) {
  const Shape shape = shape_of(cell);
  const auto any_below = [&](const auto& test) { return std::ranges::any_of(below, test); };
  const bool is_alike = any_below([&](auto other) { return shape_of(other) == shape; });
  if (shape != Shape::kText && shape != Shape::kDomain) {
    // No key is named by a number or an address, but other columns are by a year or a date.
    const bool is_long = shape == Shape::kHex || shape == Shape::kLink || cell.starts_with('+');
    if (is_key || (is_long && is_alike)) return Sign::kValue;
    const bool has_twin = any_below([&](auto other) {
      return (shape != Shape::kYear || shape_of(other) == shape) &&
             pattern_of(other) == pattern_of(cell);
    });
    return has_twin ? Sign::kLikelyValue : Sign::kNone;
  }
  // A data frame's header starts with an empty cell.
  if (cell.empty()) return is_key ? Sign::kName : Sign::kNone;
  if (is_usual_name(cell) || (!below.empty() && !is_alike)) return Sign::kName;
  const bool has_twin = any_below([&](auto other) {
    return pattern_of(other) == pattern_of(cell) ||
           (is_short_code(cell) && is_short_code(other) && other.size() == cell.size());
  });
  return has_twin || (shape == Shape::kDomain && is_alike) ? Sign::kLikelyValue : Sign::kNone;
}

}  // namespace

std::optional<std::string> find_value(std::span<const std::string> first,
                                      std::span<const std::vector<std::string>> below) {
  std::vector<std::vector<std::string_view>> columns(first.size());
  for (const std::vector<std::string>& row : below) {
    // Files that were joined repeat their header.
    if (row.size() != first.size() || std::ranges::equal(row, first)) continue;
    for (size_t i = 0; i < row.size(); ++i) {
      if (!row[i].empty()) columns[i].emplace_back(row[i]);
    }
  }
  std::optional<std::string> likely;
  bool has_name = false;
  for (size_t i = 0; i < first.size(); ++i) {
    const Sign sign = sign_of(first[i], i == 0, columns[i]);
    if (sign == Sign::kValue) return first[i];
    if (sign == Sign::kLikelyValue && !likely) likely = first[i];
    has_name = has_name || sign == Sign::kName;
  }
  return has_name ? std::nullopt : likely;
}

}  // namespace blindfetch
