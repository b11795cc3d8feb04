// The look-up service on its ports: gRPC, with its health and reflection services, and HTTP.
#pragma once

#include <memory>
#include <vector>

#include "base/address.h"
#include "server/database_registry.h"
#include "server/http/options.h"
#include "server/limits.h"

namespace blindfetch {

// The paths of a server's TLS files, which are in PEM.
struct ServerTls {
  std::string certificate;  // with its chain; empty for no TLS
  std::string key;
  std::string client_authorities;  // with these, every client needs a certificate
};

// How a NetworkServer limits and secures its connections.
struct ServiceOptions {
  ServiceLimits limits;
  ServerTls tls;
  http::Options http;
};

// Serves a registry's databases over gRPC, and over HTTP if asked.
class NetworkServer {
 public:
  // Binds its ports at once, so that a clash shows before any long work, and answers UNAVAILABLE
  // until `start_serving`. Throws kUnavailable if it cannot listen, and kInput for bad TLS files.
  NetworkServer(const Address& address, const DatabaseRegistry& registry,
                const ServiceOptions& options = {});
  // Takes no new calls, and gives open streams 25 s to finish, counted from any `drain`.
  ~NetworkServer();

  // Returns the address, with the real port if 0 was asked for.
  const Address& address() const;

  // Returns the same of the HTTP port, if it has one.
  const std::optional<Address>& http_address() const;

  // Serves /metrics at `address`, and returns it with the real port. Throws as Metrics::expose
  // does.
  Address expose_metrics(const Address& address);

  // Requires one of `tokens` of every later call to the look-up service.
  void set_tokens(const std::vector<std::string>& tokens);

  // Starts taking look-ups, and makes health say SERVING.
  void start_serving();

  // Call it about once a second. It takes up renewed TLS files, and has health say NOT_SERVING
  // while a database's file cannot be read.
  void refresh();

  // Takes no new look-up, and returns once those that have begun are over, or after 25 s.
  void drain();

 private:
  struct Parts;

  std::unique_ptr<Parts> parts_;
};

}  // namespace blindfetch
