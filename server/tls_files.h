// TLS credentials that can be renewed while the server runs.
#pragma once

#include <grpcpp/security/server_credentials.h>

#include <memory>
#include <string>

#include "server/network_server.h"
#include "server/tls_context.h"

namespace blindfetch {

// Holds the last usable certificate, key and client authorities that the files have had.
class TlsFiles {
 public:
  // Reads the files, and throws kInput unless they can be used.
  explicit TlsFiles(const ServerTls& paths);

  // Returns credentials that give each new connection the set that is then in force.
  std::shared_ptr<grpc::ServerCredentials> credentials() const;

  // Returns the set that is now in force, for a connection of HTTP. Any thread may call it.
  std::shared_ptr<SSL_CTX> context() const;

  // Reads the files again, and logs what has changed. A pair that is half written, does not match
  // or is out of date leaves the earlier one in force. Returns false while the authorities' file is
  // bad: the earlier ones may have been revoked, so no client can be trusted.
  bool refresh();

 private:
  struct Shared;
  class Credentials;

  ServerTls paths_;
  std::shared_ptr<Shared> shared_;

  std::string pair_fault_;
  std::string authorities_fault_;
};

}  // namespace blindfetch
