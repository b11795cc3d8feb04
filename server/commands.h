// The commands of `blindfetch-server`, once their arguments are parsed.
#pragma once

#include <string>
#include <vector>

#include "base/address.h"
#include "kernels/open_device.h"
#include "schemes/offers.h"
#include "server/import/build.h"

namespace blindfetch {

void build_command(const std::string& input, const std::string& output,
                   const BuildOptions& options);
void inspect_command(const std::string& path, bool json);
void verify_command(const std::string& path);

struct ServeOptions {
  std::vector<std::string> paths;  // databases, or inputs to build
  std::string listen = kDefaultAddress;
  bool allow_plaintext = false;
  std::vector<std::string> schemes;  // empty for the default
  SchemeOptions scheme_options;
  DeviceOptions device;
  BuildOptions build;
};

// Returns on SIGINT or SIGTERM.
void serve_command(const ServeOptions& options);

}  // namespace blindfetch
