// Network addresses as users write them.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

namespace blindfetch {

inline constexpr const char* kDefaultAddress = "127.0.0.1:7077";

// A host and a port. The host is a name, an IPv4 address, or an IPv6 address in brackets.
struct Address {
  // Parses HOST:PORT, and puts the host in lower case. Throws a kInput Error for any other text.
  static Address parse(std::string_view text);

  // Returns the address as HOST:PORT.
  std::string to_string() const;

  // Returns the host without the brackets of an IPv6 address.
  std::string bare_host() const;

  // Returns whether the host is "localhost" or a numeric loopback address. It resolves no name,
  // since any other name may resolve to anything.
  bool is_loopback() const;

  // Returns `to_string()` and the numeric HOST:PORT of each address that the host resolves to, so
  // that two names of one server can be matched. It may block on the system's resolver.
  std::set<std::string> spellings() const;

  std::string host;
  uint16_t port = 0;
};

}  // namespace blindfetch
