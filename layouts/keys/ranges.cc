#include "layouts/keys/ranges.h"

#include <arpa/inet.h>

#include <array>
#include <bit>
#include <charconv>
#include <chrono>

#include "base/text.h"
#include "layouts/keys/key_format.h"

namespace blindfetch {
namespace {

__extension__ using Number = unsigned __int128;

constexpr uint8_t kNegativeTag = 0x08;  // then 8 bytes, in two's complement
constexpr uint8_t kNaturalTag = 0x10;   // plus the number of bytes, which is the least
constexpr uint8_t kIpv6Tag = 0x20;
constexpr uint8_t kDateTag = 0x30;  // then 3 bytes, which count days from the start of the year 0

// A value as it was written. A negative integer is in two's complement.
struct RangeValue {
  enum class Form : uint8_t { kInteger, kIpv4, kIpv6, kDate };

  bool is_mapped_ipv4() const { return form == Form::kIpv6 && number >> 32U == 0xFFFF; }

  Form form;
  Number number;
};
using Form = RangeValue::Form;

Number from_big_endian(ByteView bytes) {
  Number number = 0;
  for (const uint8_t byte : bytes) number = (number << 8U) | byte;
  return number;
}

// Returns the bytes that follow a tag, or nothing if it is none.
std::optional<size_t> bytes_after(uint8_t tag) {
  if (tag >= kNaturalTag && tag <= kNaturalTag + 8) return tag - kNaturalTag;
  if (tag == kNegativeTag) return 8;
  if (tag == kDateTag) return 3;
  return tag == kIpv6Tag ? std::optional<size_t>(16) : std::nullopt;
}

std::string point_of(const RangeValue& value) {
  const auto bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(value.number)));
  auto tag = static_cast<uint8_t>(value.number >> 64U != 0 ? kNegativeTag
                                                           : kNaturalTag + ((bits + 7) / 8));
  if (value.form == Form::kIpv6) tag = kIpv6Tag;
  if (value.form == Form::kDate) tag = kDateTag;
  std::string point(1, static_cast<char>(tag));
  for (size_t i = bytes_after(tag).value_or(0); i-- > 0;)
    point += static_cast<char>(value.number >> (8 * i));
  return point;
}

Number number_of(std::string_view point) {
  const Number number = from_big_endian(bytes_of(point).subspan(1));
  return point[0] == kNegativeTag ? number - (Number{1} << 64U) : number;
}

std::optional<RangeValue> read_date(std::string_view text) {
  using namespace std::chrono;
  if (text.size() != 10 || text[4] != '-' || text[7] != '-') return std::nullopt;
  const auto part = [&](size_t start, size_t size) {
    return static_cast<unsigned>(from_decimal(text.substr(start, size)).value_or(0));
  };
  const year_month_day date{year(static_cast<int>(part(0, 4))), month(part(5, 2)), day(part(8, 2))};
  if (!date.ok() || part(0, 4) == 0) return std::nullopt;
  return RangeValue{Form::kDate,
                    static_cast<Number>((sys_days(date) - sys_days(year(0) / 1 / 1)).count())};
}

template <class Integer>
std::optional<RangeValue> read_integer(std::string_view text) {
  Integer number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return RangeValue{Form::kInteger, static_cast<Number>(number)};
}

std::optional<RangeValue> read_value(std::string_view given) {
  const std::string text = find_key_format("text")->normalize(given).value_or("");
  if (text.find('\0') != std::string::npos) return std::nullopt;
  std::array<uint8_t, 16> address{};
  if (inet_pton(AF_INET, text.c_str(), address.data()) == 1) {
    return RangeValue{Form::kIpv4, from_big_endian(ByteView(address).first(4))};
  }
  if (inet_pton(AF_INET6, text.c_str(), address.data()) == 1) {
    return RangeValue{Form::kIpv6, from_big_endian(address)};
  }
  if (const std::optional<RangeValue> date = read_date(text)) return date;
  return text.starts_with('-') ? read_integer<int64_t>(text) : read_integer<uint64_t>(text);
}

RangeValue require_value(std::string_view text) {
  if (const std::optional<RangeValue> value = read_value(text)) return *value;
  throw UnfitKey(concat(quote(text), " is not ", kRangeValues));
}

std::string_view kind_of(const RangeValue& value) {
  if (value.form == Form::kInteger)
    return value.number >> 32U == 0 ? kIntegerKind : kLargeIntegerKind;
  return value.form == Form::kDate ? kDateKind : kAddressKind;
}

// Returns the least or the greatest value of a form.
RangeValue limit_of(Form form, bool is_greatest) {
  constexpr std::array<Number, 4> kGreatest{UINT64_MAX, UINT32_MAX, ~Number{0}, 0xFFFFFF};
  if (is_greatest) return {form, kGreatest.at(static_cast<size_t>(form))};
  return {form, form == Form::kInteger ? static_cast<Number>(INT64_MIN) : 0};
}

// Addresses that IPv6 maps from IPv4 are those of IPv4.
Range range_between(RangeValue start, RangeValue end, std::string_view kind) {
  if (start.is_mapped_ipv4() != end.is_mapped_ipv4()) {
    throw UnfitKey(
        "the range has one end among the IPv4 addresses of ::ffff:0:0/96, and one outside; split "
        "it");
  }
  if (start.is_mapped_ipv4()) {
    for (RangeValue* value : {&start, &end}) *value = {Form::kIpv4, value->number & UINT32_MAX};
  }
  return {point_of(start), point_of(end), kind};
}

Range read_block(std::string_view text) {
  const size_t slash = text.find('/');
  const RangeValue base = require_value(text.substr(0, slash));
  if (slash == std::string_view::npos) return range_between(base, base, kind_of(base));
  const uint64_t all = base.form == Form::kIpv4 ? 32 : 128;
  const uint64_t fixed = from_decimal(trim_ascii(text.substr(slash + 1))).value_or(UINT64_MAX);
  if (kind_of(base) != kAddressKind || fixed > all) {
    throw UnfitKey(concat(quote(text), " is not a CIDR block, such as 192.0.2.0/24"));
  }
  const Number free = fixed == all ? 0 : limit_of(base.form, true).number >> fixed;
  return range_between({base.form, base.number & ~free}, {base.form, base.number | free},
                       kAddressKind);
}

}  // namespace

bool kinds_compare(std::string_view first, std::string_view second) {
  if (first == second) return true;
  return (first == kIntegerKind || second == kIntegerKind) && first != kDateKind &&
         second != kDateKind;
}

std::optional<Range> Range::of_key(std::string_view key) {
  Range range;
  for (std::string* point : {&range.start, &range.end}) {
    const std::optional<size_t> bytes =
        key.empty() ? std::nullopt : bytes_after(static_cast<uint8_t>(key[0]));
    if (!bytes || *bytes >= key.size()) return std::nullopt;
    *point = key.substr(0, *bytes + 1);
    key.remove_prefix(*bytes + 1);
  }
  return key.empty() ? std::optional(range) : std::nullopt;
}

std::optional<Range> Range::of_value(std::string_view text) {
  const std::optional<RangeValue> value = read_value(text);
  return value ? std::optional(range_between(*value, *value, kind_of(*value))) : std::nullopt;
}

Range Range::parse(std::span<const std::string> texts) {
  if (texts.size() == 1) return read_block(texts[0]);
  const bool has_start = !trim_ascii(texts[0]).empty();
  const bool has_end = !trim_ascii(texts[1]).empty();
  const RangeValue first = require_value(texts[has_start ? 0 : 1]);
  const RangeValue last = has_end ? require_value(texts[1]) : first;
  const auto refuse = [&](std::string_view fault) {
    return UnfitKey(
        concat("the range from ", quote(texts[0]), " to ", quote(texts[1]), ' ', fault));
  };
  if (first.form != last.form) throw refuse("has ends of different kinds");
  const std::string_view kind = kind_of(first) == kIntegerKind ? kind_of(last) : kind_of(first);
  Range range = range_between(has_start ? first : limit_of(first.form, false),
                              has_end ? last : limit_of(first.form, true), kind);
  if (range.start > range.end) throw refuse("ends before it starts");
  return range;
}

bool Range::is_narrower_than(const Range& other) const {
  return number_of(end) - number_of(start) < number_of(other.end) - number_of(other.start);
}

}  // namespace blindfetch
