// Network addresses as users write them.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

namespace blindfetch {

inline constexpr const char* kDefaultAddress = "127.0.0.1:7077";

struct Address {
  // Reads HOST:PORT, with an IPv6 host in brackets.
  static Address parse(std::string_view text);

  std::string to_string() const;
  // Without the brackets of an IPv6 address.
  std::string bare_host() const;
  // Judged from the text alone: a name other than localhost may resolve to anything.
  bool is_loopback() const;
  // Its text, and each numeric address that the system gives for it, in one spelling.
  std::set<std::string> spellings() const;

  std::string host;
  uint16_t port = 0;
};

}  // namespace blindfetch
