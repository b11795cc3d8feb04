// Times and lengths of time, as people write and read them.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace blindfetch {

using WallTime = std::chrono::system_clock::time_point;

// These return the time since 1970, or zero for an earlier one.
uint64_t unix_milliseconds(WallTime time);
inline uint64_t unix_seconds(WallTime time) { return unix_milliseconds(time) / 1000; }

// Parses a length such as "90m", "12h" or "30 days". Throws a kInput Error, which starts with
// `what`, unless it is from a second to ten years.
std::chrono::seconds parse_duration(std::string_view text, std::string_view what);

// Returns seconds since 1970 as text, such as "2027-01-31T09:30:00Z". Later years are 9999's end.
std::string format_time(uint64_t seconds);

}  // namespace blindfetch
