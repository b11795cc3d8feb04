// Who can reach a server, as its options have it.
#pragma once

#include "server/serve_options.h"

namespace blindfetch {

// Checks the addresses and reads the files, so that a slip shows before any long work.
class Entrance {
 public:
  explicit Entrance(const ServeOptions& options);

  // Takes the ports.
  std::unique_ptr<GrpcServer> listen(const Library& library);
  // Once the server has started well.
  void log() const;
  // A failure is logged, and leaves the earlier ones in force.
  void reload_tokens(GrpcServer& server) const;

 private:
  const ServeOptions& options_;
  Address address_;
  std::optional<Address> metrics_;
  std::vector<std::string> tokens_;
  bool certificate_is_current_ = true;
};

}  // namespace blindfetch
