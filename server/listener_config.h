// Who can reach a server, as its options have it.
#pragma once

#include "server/serve_options.h"

namespace blindfetch {

// Checks the addresses and reads the files, so that a slip shows before any long work.
class ListenerConfig {
 public:
  explicit ListenerConfig(const ServeOptions& options);

  // Takes the ports.
  std::unique_ptr<GrpcServer> listen(const DatabaseRegistry& registry);
  // Once the server has started well.
  void log() const;
  // Only the good tokens that the file now holds stay in force, since any other may be revoked.
  void reload_tokens(GrpcServer& server) const;

 private:
  const ServeOptions& options_;
  Address address_;
  std::optional<Address> metrics_;
  std::vector<std::string> tokens_;
  bool certificate_is_current_ = true;
};

}  // namespace blindfetch
