// The options that say how to reach the servers.
#pragma once

#include <CLI/CLI.hpp>

#include "cli/client/commands.h"

namespace blindfetch {

void add_connection_flags(CLI::App& command, Arguments& arguments);

}  // namespace blindfetch
