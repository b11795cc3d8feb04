// The proxy that the environment names for a server.
#pragma once

#include <optional>
#include <string>

#include "base/address.h"

namespace blindfetch {

// One that takes HTTP's CONNECT.
struct Proxy {
  Address address;
  std::string credentials;  // USER:PASSWORD, or empty
};

// Nothing for loopback, or a host that NO_PROXY names. Fails with kInput if the environment names a
// proxy that cannot be used, since going round it would show the server this machine's address.
std::optional<Proxy> proxy_for(const Address& server);

}  // namespace blindfetch
