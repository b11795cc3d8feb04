#include "base/times.h"

#include <algorithm>
#include <array>
#include <iomanip>

#include "base/error.h"
#include "base/text.h"

namespace blindfetch {
namespace {

constexpr uint64_t kDaySeconds = 86400;

// Returns the seconds in a unit, given by any start of its name, or zero if it is unknown.
uint64_t unit_seconds(std::string_view unit) {
  constexpr std::array<std::pair<std::string_view, uint64_t>, 6> kUnits{
      {{"seconds", 1},
       {"minutes", 60},
       {"hours", 3600},
       {"days", kDaySeconds},
       {"weeks", 7 * kDaySeconds},
       {"years", 365 * kDaySeconds}}};
  for (const auto& [name, seconds] : kUnits) {
    if (!unit.empty() && name.starts_with(unit)) return seconds;
  }
  return 0;
}

}  // namespace

uint64_t unix_milliseconds(WallTime time) {
  const auto since = std::chrono::floor<std::chrono::milliseconds>(time.time_since_epoch());
  return static_cast<uint64_t>(std::max<int64_t>(since.count(), 0));
}

std::chrono::seconds parse_duration(std::string_view text, std::string_view what) {
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::optional<uint64_t> count = from_decimal(text.substr(0, digits));
  const std::string_view unit = trim_ascii(text.substr(digits));
  // Some programs take a capital M for months.
  const uint64_t each = unit == "M" ? 0 : unit_seconds(ascii_lower(unit));
  if (!count || each == 0) {
    fail(ErrorKind::kInput, what, ": ", quote(text),
         " is not a length of time; write a whole number and a unit, such as 90m, 12h or 30d");
  }
  if (*count == 0 || *count > 3650 * kDaySeconds / each) {
    fail(ErrorKind::kInput, what, " must be from a second to ten years");
  }
  return std::chrono::seconds(*count * each);
}

std::string format_time(uint64_t seconds) {
  constexpr uint64_t kLast = 253'402'300'799;
  seconds = std::min(seconds, kLast);
  const std::chrono::year_month_day date{
      std::chrono::sys_days(std::chrono::days(seconds / kDaySeconds))};
  const auto two = [](uint64_t number) { return concat(std::setfill('0'), std::setw(2), number); };
  return concat(static_cast<int>(date.year()), '-', two(static_cast<unsigned>(date.month())), '-',
                two(static_cast<unsigned>(date.day())), 'T', two(seconds / 3600 % 24), ':',
                two(seconds / 60 % 60), ':', two(seconds % 60), 'Z');
}

}  // namespace blindfetch
