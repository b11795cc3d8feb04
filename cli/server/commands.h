// The commands of `blindfetch-server`, once their arguments are parsed.
#pragma once

#include <string>

#include "ingest/update.h"
#include "server/serve_options.h"

namespace blindfetch {

void build_command(const std::string& input, const std::string& output,
                   const BuildOptions& options);
void update_command(const std::string& path, const Changes& changes, const BuildOptions& options);
void inspect_command(const std::string& path, bool json);
void verify_command(const std::string& path);

// What every scheme would take for the first path, and what `serve` would offer.
void plan_command(const ServeOptions& options, bool json);

// Reloads on SIGHUP, and returns on SIGINT or SIGTERM once open streams have finished. Under
// mpirun, rank 0 does so, and the others return when it does.
void serve_command(ServeOptions options);

}  // namespace blindfetch
