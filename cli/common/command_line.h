// Gives every program's usage errors the same one line and exit code.
#pragma once

#include <string>

#include "base/error.h"

namespace blindfetch {

// Parses the arguments, and throws kInput for a usage error. Returns false if they asked for help
// or the version, which has been printed. The parser's types are parameters, so that this header
// needs no library.
template <class ParseError, class App>
bool parse_command_line(App& app, int argc, char** argv) {
  try {
    app.parse(argc, argv);
  } catch (const ParseError& error) {
    if (error.get_exit_code() == 0) {
      app.exit(error);
      return false;
    }
    const auto commands = app.get_subcommands();
    const auto unknown = app.remaining();
    fail(ErrorKind::kInput,
         commands.empty() && !unknown.empty() ? "unknown command " + unknown[0] : error.what(),
         "; see `", app.get_name(), commands.empty() ? "" : " " + commands[0]->get_name(),
         " --help`");
  }
  return true;
}

}  // namespace blindfetch
