// The options that say how to reach the servers.
#pragma once

#include <CLI/CLI.hpp>

#include "cli/client/commands.h"

namespace blindfetch {

// Adds the Connection group to `command`. Parsing writes to `arguments`, which must outlive it.
void add_connection_flags(CLI::App& command, Arguments& arguments);

}  // namespace blindfetch
