#include "client/grpc/proxy.h"

#include <algorithm>
#include <cstdlib>
#include <initializer_list>

#include "base/error.h"
#include "base/text.h"

namespace blindfetch {
namespace {

struct Variable {
  std::string_view name;
  std::string_view value;
};

Variable first_set(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const char* value = secure_getenv(name);
    if (value != nullptr && !trim_ascii(value).empty()) return {name, trim_ascii(value)};
  }
  return {};
}

// Each entry is a host, with or without its port, or a domain that it is in.
bool is_exempt(const Address& server) {
  const std::string list = ascii_lower(first_set({"no_grpc_proxy", "no_proxy", "NO_PROXY"}).value);
  for (size_t start = 0; start < list.size();) {
    const size_t end = std::min(list.find_first_of(", ", start), list.size());
    std::string_view entry = std::string_view(list).substr(start, end - start);
    start = end + 1;
    if (entry == "*") return true;
    entry.remove_prefix(std::min(entry.find_first_not_of("*."), entry.size()));
    for (const std::string& name : {server.host, server.bare_host(), server.to_string()}) {
      if (!entry.empty() && concat('.', name).ends_with(concat('.', entry))) return true;
    }
  }
  return false;
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    const Bytes escaped = text[0] == '%' ? from_hex(text.substr(1, 2)).value_or(Bytes()) : Bytes();
    decoded += escaped.empty() ? text.substr(0, 1) : text_of(escaped);
    text.remove_prefix(escaped.empty() ? 1 : 3);
  }
  return decoded;
}

}  // namespace

// No message quotes the value, which may hold a password.
std::optional<Proxy> proxy_for(const Address& server) {
  const auto [name, url] = first_set({"grpc_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy",
                                      "ALL_PROXY", "http_proxy", "HTTP_PROXY"});
  if (url.empty() || server.is_loopback() || is_exempt(server)) return std::nullopt;
  std::string_view rest = url;
  if (const size_t end = rest.find("://"); end != std::string_view::npos) {
    if (ascii_lower(rest.substr(0, end)) != "http") {
      fail(ErrorKind::kInput, name,
           " names a kind of proxy that blindfetch cannot use, and it will not go round it; set "
           "HTTPS_PROXY to an http:// one, such as Tor's HTTPTunnelPort, or add the server to "
           "NO_PROXY");
    }
    rest.remove_prefix(end + 3);
  }
  Proxy proxy;
  if (const size_t at = rest.rfind('@'); at != std::string_view::npos) {
    proxy.credentials = percent_decoded(rest.substr(0, at));
    rest.remove_prefix(at + 1);
  }
  rest = rest.substr(0, rest.find('/'));
  const bool has_port = rest.find(':') != std::string_view::npos && !rest.ends_with(']');
  try {
    proxy.address = Address::parse(concat(rest, has_port ? "" : ":80"));
  } catch (const Error&) {
    fail(ErrorKind::kInput, name, " is not a proxy such as http://proxy.example.org:3128");
  }
  return proxy;
}

}  // namespace blindfetch
