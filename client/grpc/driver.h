// Reaching servers over gRPC.
#pragma once

#include <functional>
#include <span>

#include "client/core/driver.h"

namespace blindfetch {

// The encryption, credentials and time limits of a driver's connections.
struct ConnectionOptions {
  // Another machine is reached over TLS unless plaintext is allowed. Loopback is not, unless `tls`
  // or one of its PEM files is given.
  bool allow_plaintext = false;
  bool tls = false;
  std::string authorities;  // empty for the system's
  std::string certificate;
  std::string key;

  std::vector<std::string> tokens;  // none, or one for each server

  // How long a server may take to describe itself, and to make progress in a stream.
  std::chrono::milliseconds describe_timeout = std::chrono::seconds(15);
  std::chrono::milliseconds stream_timeout = std::chrono::minutes(5);
  // The limit for all the calls of one task together.
  std::optional<std::chrono::milliseconds> total_timeout;
};

// Returns a driver for servers given as HOST:PORT. It carries the calls to all of them on the
// thread that calls `run`, and sends nothing before that. Throws kInput for a bad address,
// credential or token, and for a list that names one server twice.
std::unique_ptr<Driver> make_grpc_driver(std::span<const std::string> servers,
                                         const ConnectionOptions& options = {});

// Does all the same checks and reading once, and returns a function that makes such drivers, each
// with connections of its own. Several threads may call that.
using DriverFactory = std::function<std::unique_ptr<Driver>()>;
DriverFactory make_grpc_drivers(std::span<const std::string> servers,
                                const ConnectionOptions& options);

}  // namespace blindfetch
