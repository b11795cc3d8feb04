// The options of `serve` that say who may ask, how much, and what the operator sees.
#pragma once

#include <CLI/CLI.hpp>

#include "server/serve_options.h"

namespace blindfetch {

// Adds the Access, Limits and Monitoring groups, which write to `options`.
void add_service_flags(CLI::App& serve, ServeOptions& options);

}  // namespace blindfetch
