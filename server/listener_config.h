// Who can reach a server, as its options have it.
#pragma once

#include "server/serve_options.h"

namespace blindfetch {

// The addresses, TLS files and tokens of a server, checked before any long work.
class ListenerConfig {
 public:
  // Parses the addresses and reads the files. Throws kInput if one is wrong, or if other machines
  // would be served without encryption unasked. `options` must outlive this object.
  explicit ListenerConfig(const ServeOptions& options);

  // Binds the service's ports and any for metrics, and returns a server that is not yet serving.
  // Call it only once.
  std::unique_ptr<NetworkServer> listen(const DatabaseRegistry& registry);

  // Logs the addresses of HTTP and the metrics, and warns of an out-of-date certificate. Call it
  // after a good start.
  void log() const;

  // Reads the token file again, and logs any fault. Only the valid tokens that it holds stay in
  // force, since any other may have been revoked.
  void reload_tokens(NetworkServer& server) const;

 private:
  const ServeOptions& options_;
  Address address_;
  std::optional<Address> metrics_;
  std::optional<Address> http_;
  std::vector<std::string> tokens_;
  bool certificate_is_current_ = true;
};

}  // namespace blindfetch
