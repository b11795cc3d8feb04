// Ranges of addresses, integers and dates, as the key format `range` has them.
//
// A point is a value as bytes that sort as the values do: a tag, which also gives their length, and
// a big-endian number. An IPv4 address is the same point as its integer.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace blindfetch {

// The kinds of value, as a manifest names them. An integer is large if it is no IPv4 address.
inline constexpr std::string_view kAddressKind = "address";
inline constexpr std::string_view kDateKind = "date";
inline constexpr std::string_view kIntegerKind = "integer";
inline constexpr std::string_view kLargeIntegerKind = "large integer";

// What a value may be, for messages.
inline constexpr std::string_view kRangeValues =
    "an IPv4 or IPv6 address, an integer within 64 bits, or a date as YYYY-MM-DD";

// Returns whether values of two kinds can be compared.
bool kinds_compare(std::string_view first, std::string_view second);

// All the points from one to another, with both.
struct Range {
  // Reads the two points that `key` joins. Returns nothing for any other bytes.
  static std::optional<Range> of_key(std::string_view key);

  // Reads one value, a CIDR block, or a start and an end, of which one may be empty for no limit.
  // Throws UnfitKey for anything else.
  static Range parse(std::span<const std::string> texts);

  // Returns the range of one value, or nothing if the text is none.
  static std::optional<Range> of_value(std::string_view text);

  std::string key() const { return start + end; }

  // Returns whether it has fewer points than another range of comparable values.
  bool is_narrower_than(const Range& other) const;

  std::string start;
  std::string end;
  std::string_view kind;  // empty after `of_key`
};

}  // namespace blindfetch
