// The commands of `blindfetch-server`, once their arguments are parsed.
#pragma once

#include <string>
#include <vector>

#include "base/address.h"
#include "host/batcher.h"
#include "schemes/planner/offering.h"
#include "server/grpc_server.h"
#include "server/import/build.h"
#include "server/import/update.h"
#include "server/log.h"

namespace blindfetch {

void build_command(const std::string& input, const std::string& output,
                   const BuildOptions& options);
void update_command(const std::string& path, const Changes& changes, const BuildOptions& options);
void inspect_command(const std::string& path, bool json);
void verify_command(const std::string& path);

struct ServeOptions {
  // Refuses options that do not go together.
  OfferPolicy policy() const;

  std::vector<std::string> paths;  // databases, or inputs to build
  std::string listen = kDefaultAddress;
  bool listen_when_ready = false;
  std::optional<std::string> metrics;
  bool allow_plaintext = false;
  ServiceOptions service;
  std::string token_file;  // empty for none
  log::Format log_format = log::Format::kText;
  std::vector<std::string> schemes;  // empty for the default
  SchemeOptions scheme_options;
  Wishes wishes;
  bool client_driven = false;
  std::optional<uint64_t> client_memory;
  std::optional<double> client_seconds;
  HostLimits limits{kGiB};
  std::optional<std::string> cache;  // by default, beside each database
  bool no_cache = false;
  DeviceOptions device;
  BuildOptions build;
};

// What every scheme would take for the first path, and what `serve` would offer.
void plan_command(const ServeOptions& options, bool json);

// Reloads on SIGHUP, and returns on SIGINT or SIGTERM once open streams have finished. Under
// mpirun, rank 0 does so, and the others return when it does.
void serve_command(ServeOptions options);

}  // namespace blindfetch
