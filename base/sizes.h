// Arithmetic on sizes, and sizes as people write them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace blindfetch {

inline constexpr uint64_t kKiB = 1024;
inline constexpr uint64_t kMiB = 1024 * kKiB;
inline constexpr uint64_t kGiB = 1024 * kMiB;

// Returns value / unit, rounded up, without overflow. `unit` must not be zero.
constexpr uint64_t divide_up(uint64_t value, uint64_t unit) {
  return (value / unit) + (value % unit != 0 ? 1 : 0);
}

// Returns the least multiple of `unit` that is at least `value`.
constexpr uint64_t round_up(uint64_t value, uint64_t unit) { return divide_up(value, unit) * unit; }

// Returns whether a * b is at most `limit`, without overflow.
constexpr bool product_within(uint64_t a, uint64_t b, uint64_t limit) {
  return a == 0 || b <= limit / a;
}

// Parses a size such as "4096", "16KiB" or "2 GB". K, M, G and T alone are binary. Throws a kInput
// Error, which starts with `what`, if the text is no size or is past 64 bits.
uint64_t parse_size(std::string_view text, std::string_view what);

// Returns a size as text in binary units, such as "512 B", "16 KiB" or "1.5 GiB".
std::string format_size(uint64_t bytes);

}  // namespace blindfetch
