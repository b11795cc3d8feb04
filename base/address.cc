#include "base/address.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/in.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <memory>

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

std::string Address::bare_host() const {
  return host.starts_with('[') ? host.substr(1, host.size() - 2) : host;
}

bool Address::is_loopback() const {
  in_addr v4{};
  in6_addr v6{};
  if (inet_pton(AF_INET, host.c_str(), &v4) == 1) return ntohl(v4.s_addr) >> 24U == 127;
  if (parse_ipv6(host, v6)) return IN6_IS_ADDR_LOOPBACK(&v6);
  return host == "localhost";
}

std::set<std::string> Address::spellings() const {
  std::set<std::string> all{to_string()};
  addrinfo* first = nullptr;
  if (getaddrinfo(bare_host().c_str(), nullptr, nullptr, &first) != 0) return all;
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> list(first, freeaddrinfo);
  for (const addrinfo* one = first; one != nullptr; one = one->ai_next) {
    std::array<char, NI_MAXHOST> text{};
    if (getnameinfo(one->ai_addr, one->ai_addrlen, text.data(), text.size(), nullptr, 0,
                    NI_NUMERICHOST) != 0) {
      continue;
    }
    std::string_view numeric = text.data();
    if (constexpr std::string_view kMapped = "::ffff:"; numeric.starts_with(kMapped)) {
      numeric.remove_prefix(kMapped.size());
    }
    all.insert(concat(numeric, ':', port));
  }
  return all;
}

}  // namespace blindfetch
