// The `trivial` scheme: the server sends every slot as its preamble, and the client sends nothing.
// It has no parameters, and is the cheapest choice for a small database or a great many keys.
#pragma once

#include <cstdint>
#include <string_view>

namespace blindfetch::trivial {

inline constexpr std::string_view kName = "trivial";
inline constexpr uint32_t kRevision = 1;

}  // namespace blindfetch::trivial
