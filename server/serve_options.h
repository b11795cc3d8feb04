// All that `serve` and `plan` can be told.
#pragma once

#include <string>
#include <vector>

#include "base/address.h"
#include "host/scheduler/batcher.h"
#include "ingest/build.h"
#include "planner/offering.h"
#include "server/log.h"
#include "server/network_server.h"

namespace blindfetch {

// The parsed options. docs/using/cli.md describes the flags that set them.
struct ServeOptions {
  // Returns the policy that chooses each database's schemes. Throws kInput for options that do not
  // go together.
  OfferPolicy policy() const;

  // Returns how long replaced versions are kept.
  Retention retention() const;

  std::vector<std::string> paths;  // databases, or inputs to build
  std::string listen = kDefaultAddress;
  bool listen_when_ready = false;
  std::optional<std::string> metrics;
  bool allow_plaintext = false;
  bool allow_swap = false;
  ServiceOptions service;
  std::string token_file;  // empty for none
  log::Format log_format = log::Format::kText;
  std::vector<std::string> schemes;  // empty for the default
  SchemeOptions scheme_options;
  Preferences preferences;
  bool client_driven = false;
  std::optional<uint64_t> client_memory;
  std::optional<double> client_seconds;
  HostLimits limits{kGiB};
  std::optional<std::string> cache;  // by default, beside each database
  bool no_cache = false;
  std::optional<std::chrono::milliseconds> keep_previous;
  DeviceOptions device;
  BuildOptions build;
};

}  // namespace blindfetch
