// `blindfetch`: the client's command line.
#include <grpc/support/log.h>

#include <CLI/CLI.hpp>
#include <cmath>

#include "base/command_line.h"
#include "base/progress.h"
#include "client/commands.h"
#include "schemes/crypto/security.h"
#include "schemes/trust.h"

namespace blindfetch {
namespace {

void add_lookup_options(CLI::App& command, Arguments& arguments) {
  command
      .add_option("--keys-from", arguments.keys_from, "More keys, one a line; - is standard input")
      ->type_name("FILE");
  command.add_option("-o,--output", arguments.output, "Write here, whole or not at all")
      ->type_name("FILE");
  command.add_flag("--stats", arguments.stats,
                   "Print the scheme, bytes and time on standard error");
  command.add_option("--security", arguments.lookup.security, "The least level to accept, in bits")
      ->check(CLI::IsMember(std::vector(kSecurityLevels.begin(), kSecurityLevels.end())))
      ->capture_default_str();
  command
      .add_option("--threshold", arguments.lookup.threshold,
                  "Parties that together learn nothing; by default any minority")
      ->type_name("T")
      ->check(CLI::Range(size_t{1}, kMaxParties - 1));
  command.add_option("--ramp", arguments.lookup.ramp, "Rows a query; takes T + Q parties")
      ->type_name("Q")
      ->check(CLI::Range(size_t{1}, kMaxParties - 1))
      ->capture_default_str();
  command.add_option("--cover")
      ->description(
          "Under hybrid, the least of the database that hides a key if parties collude; 512KiB by "
          "default")
      ->type_name("SIZE")
      ->each([&](const std::string& text) {
        arguments.lookup.least_cover_bytes = parse_size(text, "--cover");
      });
}

CLI::App* add_proof_command(CLI::App& app, Arguments& arguments) {
  CLI::App* proof = app.add_subcommand("proof", "Fetch and verify a log's inclusion proofs");
  proof->add_option("KEY", arguments.keys, "A leaf's hash in hex or base64, or its index from 0");
  proof->add_option("--root", arguments.root, "The root that you trust")->type_name("HASH");
  proof->add_option("--tree-size", arguments.tree_size, "The leaves under it")->type_name("N");
  proof->add_option("--sth", arguments.signed_head, "Or a signed tree head, as get-sth gives it")
      ->type_name("FILE");
  proof->add_option("--log-key", arguments.log_key, "And the log's public key")->type_name("FILE");
  proof->footer("Example: blindfetch proof 1234 --sth sth.json --log-key log.pem");
  return proof;
}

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
  get->footer("Example: blindfetch get LHR JFK --json");
  CLI::App* proof = add_proof_command(app, arguments);
  for (CLI::App* command : {get, proof}) add_lookup_options(*command, arguments);
  CLI::App* list = app.add_subcommand("list", "Show the names and sizes of a database's files");
  CLI::App* info = app.add_subcommand("info", "Show the server's databases and their costs");
  double wait = std::chrono::duration<double>(arguments.lookup.wait).count();
  for (CLI::App* command : {get, proof, list, info}) {
    command->add_option("--server", arguments.servers, "Repeat it for several parties")
        ->type_name("HOST:PORT")
        ->allow_extra_args(false)
        ->default_str(kDefaultAddress);
    command->add_option("--wait", wait, "For slow parties, once enough others have answered")
        ->type_name("SECONDS")
        ->check(CLI::Range(0.0, 86400.0))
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
  if (std::isnan(wait)) fail(ErrorKind::kInput, "--wait is not a number");
  arguments.lookup.wait = std::chrono::milliseconds(std::llround(wait * 1000));
  if (get->parsed()) return get_command(arguments);
  if (proof->parsed()) return proof_command(arguments);
  return list->parsed() ? list_command(arguments) : info_command(arguments);
}

}  // namespace
}  // namespace blindfetch

int main(int argc, char** argv) {
  return blindfetch::run_main("blindfetch", [&] { return blindfetch::run(argc, argv); });
}
