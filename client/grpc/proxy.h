// The proxy that the environment names for a server.
#pragma once

#include <optional>
#include <string>

#include "base/address.h"

namespace blindfetch {

// A proxy that takes HTTP's CONNECT.
struct Proxy {
  Address address;
  std::string credentials;  // USER:PASSWORD, or empty
};

// Returns the proxy to use, or nothing if none is set, the server is on loopback, or NO_PROXY names
// it. Throws kInput if the environment names a proxy that cannot be used, since going round it
// would show the server this machine's address.
std::optional<Proxy> proxy_for(const Address& server);

}  // namespace blindfetch
