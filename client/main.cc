// `blindfetch`: the client's command line.
#include <grpc/support/log.h>

#include <CLI/CLI.hpp>

#include "base/command_line.h"
#include "base/progress.h"
#include "client/commands.h"
#include "schemes/crypto/security.h"

namespace blindfetch {
namespace {

int run(int argc, char** argv) {
  Arguments arguments;
  CLI::App app("Reads a record from a blindfetch server, which cannot learn which.", "blindfetch");
  app.set_version_flag("--version", "blindfetch " BLINDFETCH_VERSION);
  app.require_subcommand(1);
  app.footer(
      "Exit codes: 0 all found, 1 some key absent, 2 bad usage or input,\n"
      "3 server or network failure (safe to retry), 4 verification failure (do not retry).");

  CLI::App* get = app.add_subcommand("get", "Look keys up privately");
  get->add_option("KEY", arguments.keys,
                  "A table's key, an array's index from 0, or a file's name");
  get->add_option("--keys-from", arguments.keys_from, "More keys, one a line; - is standard input")
      ->type_name("FILE");
  get->add_option("-o,--output", arguments.output, "Write here, whole or not at all")
      ->type_name("FILE");
  get->add_flag("--stats", arguments.stats, "Print the scheme, bytes and time on standard error");
  get->add_option("--security", arguments.lookup.security, "The least level to accept, in bits")
      ->check(CLI::IsMember(std::vector(kSecurityLevels.begin(), kSecurityLevels.end())))
      ->capture_default_str();
  get->footer("Example: blindfetch get LHR JFK --json");
  CLI::App* list = app.add_subcommand("list", "Show the names and sizes of a database's files");
  CLI::App* info = app.add_subcommand("info", "Show the server's databases and their costs");
  for (CLI::App* command : {get, list, info}) {
    command->add_option("--server", arguments.server)
        ->type_name("HOST:PORT")
        ->capture_default_str();
    command->add_option("--db", arguments.lookup.database, "Needed where the server has several")
        ->type_name("NAME");
    command
        ->add_option("--scheme", arguments.lookup.scheme,
                     "Default: the one that moves the fewest bytes")
        ->type_name("NAME");
    command->add_flag("--json", arguments.json, "Print JSON");
    command->add_flag("--allow-plaintext", arguments.connection.allow_plaintext,
                      "Reach another machine without encryption");
  }
  if (!parse_command_line<CLI::ParseError>(app, argc, argv)) return 0;

  // Every failure comes back as a status, which becomes the one line of an error.
  gpr_set_log_function([](gpr_log_func_args* /*entry*/) {});
  google::protobuf::SetLogHandler(nullptr);
  Progress::enable_on_terminal();
  if (get->parsed()) return get_command(arguments);
  return list->parsed() ? list_command(arguments) : info_command(arguments);
}

}  // namespace
}  // namespace blindfetch

int main(int argc, char** argv) {
  return blindfetch::run_main("blindfetch", [&] { return blindfetch::run(argc, argv); });
}
