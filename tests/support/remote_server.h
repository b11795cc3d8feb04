// A server over real gRPC, for tests that make its calls by hand as well as through the client.
#pragma once

#include "base/address.h"
#include "client/grpc/driver.h"
#include "tests/support/local_server.h"

namespace blindfetch::testing {

// Its errors are the ones that the client would give.
std::unique_ptr<Connection> connect(const Address& server);

// The client's own driver for one server.
inline std::unique_ptr<Driver> driver_for(const Address& server,
                                          const ConnectionOptions& options = {}) {
  return make_grpc_driver(std::array{server.to_string()}, options);
}

}  // namespace blindfetch::testing
