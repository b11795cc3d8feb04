#include "base/sizes.h"

#include <array>
#include <charconv>
#include <iomanip>
#include <limits>

#include "base/error.h"
#include "base/text.h"

namespace blindfetch {
namespace {

// Returns the bytes in a lower-case unit, or zero if it is unknown.
uint64_t unit_size(const std::string& unit) {
  if (unit.empty() || unit == "b") return 1;
  const size_t power = std::string_view("kmgt").find(unit[0]);
  const std::string rest = unit.substr(1);
  if (power == std::string_view::npos || !(rest.empty() || rest == "ib" || rest == "b")) return 0;
  uint64_t size = 1;
  for (size_t i = 0; i <= power; ++i) size *= rest == "b" ? 1000 : 1024;
  return size;
}

}  // namespace

uint64_t parse_size(std::string_view text, std::string_view what) {
  uint64_t count = 0;
  const char* end = text.data() + text.size();
  const auto [rest, status] = std::from_chars(text.data(), end, count);
  const uint64_t unit = unit_size(ascii_lower(trim_ascii({rest, end})));
  if (status != std::errc() || unit == 0 ||
      !product_within(count, unit, std::numeric_limits<uint64_t>::max())) {
    fail(ErrorKind::kInput, what, ": ", quote(text),
         " is not a size; write a whole number such as 4096, 16KiB or 1GiB");
  }
  return count * unit;
}

std::string format_size(uint64_t bytes) {
  constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
  size_t power = 0;
  while (power + 1 < kUnits.size() && (bytes >> (10 * (power + 1))) != 0) ++power;
  const uint64_t unit = uint64_t{1} << (10 * power);
  return concat(std::fixed, std::setprecision(bytes % unit == 0 ? 0 : 1),
                static_cast<double>(bytes) / static_cast<double>(unit), ' ', kUnits[power]);
}

}  // namespace blindfetch
