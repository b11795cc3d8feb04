#include "base/address.h"

#include <arpa/inet.h>
#include <netinet/in.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/error.h"
#include "base/text.h"

namespace blindfetch {
namespace {

bool parse_ipv6(const std::string& host, in6_addr& address) {
  return host.starts_with('[') && host.ends_with(']') &&
         inet_pton(AF_INET6, host.substr(1, host.size() - 2).c_str(), &address) == 1;
}

bool is_host(const std::string& host) {
  in6_addr ignored{};
  const auto allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_';
  };
  return parse_ipv6(host, ignored) || (!host.empty() && std::ranges::all_of(host, allowed));
}

}  // namespace

Address Address::parse(std::string_view text) {
  if (const size_t colon = text.rfind(':'); colon != std::string_view::npos) {
    Address address{ascii_lower(text.substr(0, colon))};
    const char* end = text.data() + text.size();
    const auto [rest, status] = std::from_chars(text.data() + colon + 1, end, address.port);
    if (status == std::errc() && rest == end && is_host(address.host)) return address;
  }
  fail(ErrorKind::kInput, quote(text), " is not an address; write HOST:PORT, such as ",
       kDefaultAddress);
}

std::string Address::to_string() const { return concat(host, ':', port); }

bool Address::is_loopback() const {
  in_addr v4{};
  in6_addr v6{};
  if (inet_pton(AF_INET, host.c_str(), &v4) == 1) return ntohl(v4.s_addr) >> 24U == 127;
  if (parse_ipv6(host, v6)) return IN6_IS_ADDR_LOOPBACK(&v6);
  return host == "localhost";
}

}  // namespace blindfetch
