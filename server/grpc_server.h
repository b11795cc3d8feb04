// The look-up service on a port, with gRPC's health and reflection services beside it.
#pragma once

#include <memory>
#include <vector>

#include "base/address.h"
#include "server/database_registry.h"
#include "server/limits.h"

namespace blindfetch {

// Paths of PEM files.
struct ServerTls {
  std::string certificate;  // with its chain; empty for no TLS
  std::string key;
  std::string client_authorities;  // with these, every client needs a certificate
};

struct ServiceOptions {
  ServiceLimits limits;
  ServerTls tls;
};

class GrpcServer {
 public:
  // Takes the port at once, so that a clash shows before any long work, and answers UNAVAILABLE
  // until `start_serving`.
  GrpcServer(const Address& address, const DatabaseRegistry& registry,
             const ServiceOptions& options = {});
  // Takes no new calls, and gives open streams 25 s to finish, counted from any `drain`.
  ~GrpcServer();

  // With the real port, where 0 was asked for.
  const Address& address() const;
  // Returns the same of theirs.
  Address expose_metrics(const Address& address);
  // From now on, every call of the look-up service needs one of these.
  void set_tokens(const std::vector<std::string>& tokens);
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
