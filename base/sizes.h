// Arithmetic on sizes, and sizes as people write them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace blindfetch {

inline constexpr uint64_t kKiB = 1024;
inline constexpr uint64_t kMiB = 1024 * kKiB;
inline constexpr uint64_t kGiB = 1024 * kMiB;

constexpr uint64_t divide_up(uint64_t value, uint64_t unit) {
  return (value / unit) + (value % unit != 0 ? 1 : 0);
}

constexpr uint64_t round_up(uint64_t value, uint64_t unit) { return divide_up(value, unit) * unit; }

// Whether a * b is at most `limit`, without overflow.
constexpr bool product_within(uint64_t a, uint64_t b, uint64_t limit) {
  return a == 0 || b <= limit / a;
}

// Reads "4096", "16KiB" or "2 GB". K, M, G and T alone are binary. `what` names it in errors.
uint64_t parse_size(std::string_view text, std::string_view what);

// "512 B", "16 KiB", "1.5 GiB".
std::string format_size(uint64_t bytes);

}  // namespace blindfetch
