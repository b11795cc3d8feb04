// `blindfetch`: the client's command line.
#include <CLI/CLI.hpp>
#include <iostream>

#include "base/file_kind.h"
#include "base/terminal_progress.h"
#include "cli/client/connection_flags.h"
#include "cli/client/filter_commands.h"
#include "cli/common/command_line.h"
#include "cli/common/config_flag.h"
#include "cli/common/flags.h"
#include "cli/common/preference_flags.h"
#include "client/cache/folder_cache.h"
#include "client/cache/serial_folder.h"
#include "crypto/key_files.h"
#include "crypto/security.h"
#include "planner/calibration.h"
#include "rpc/quiet_grpc.h"
#include "schemes/api/threat_model.h"

namespace blindfetch {
namespace {

void add_keys_from(CLI::App& command, std::optional<std::string>& path,
                   std::optional<std::string>& encoding) {
  add_text(command, "--keys-from", path, "More keys, one a line; - is standard input")
      ->type_name("FILE");
  add_encoding(command, encoding);
}

void add_lookup_options(CLI::App& command, Arguments& arguments) {
  add_text(command, "-o,--output", arguments.output, "Write here, whole or not at all")
      ->type_name("FILE");
  command.add_flag("--stats", arguments.stats,
                   "Print the scheme, bytes and time on standard error");
  command.add_option("--security", arguments.lookup.security, "The least level to accept, in bits")
      ->check(CLI::IsMember(std::vector(kSecurityLevels.begin(), kSecurityLevels.end())))
      ->capture_default_str();
  command
      .add_option("--threshold", arguments.lookup.threshold,
                  "Parties that together learn nothing; by default all but one")
      ->type_name("T")
      ->check(CLI::Range(size_t{1}, kMaxParties - 1));
  command.add_option("--ramp", arguments.lookup.ramp, "Rows a query; takes T + Q parties")
      ->type_name("Q")
      ->check(CLI::Range(size_t{1}, kMaxParties - 1))
      ->capture_default_str();
  add_size(command, "--cover", arguments.lookup.least_cover_bytes,
           "Under hybrid, the least of the database that hides a key if parties collude; by "
           "default 16 look-ups' worth, and 512KiB at the least");
}

CLI::App* add_proof_command(CLI::App& app, Arguments& arguments) {
  CLI::App* proof = app.add_subcommand("proof", "Fetch and verify a log's inclusion proofs");
  proof->add_option("KEY", arguments.keys, "A leaf's hash in hex or base64, or its index from 0");
  add_text(*proof, "--root", arguments.root, "The root that you trust")->type_name("HASH");
  add_text(*proof, "--tree-size", arguments.tree_size, "The leaves under it")->type_name("N");
  add_text(*proof, "--sth", arguments.signed_head, "Or a signed tree head, as get-sth gives it")
      ->type_name("FILE");
  add_text(*proof, "--checkpoint", arguments.checkpoint,
           "Or a signed checkpoint, as a tiled log gives it")
      ->type_name("FILE");
  add_text(*proof, "--log-key", arguments.log_key, "And the log's public key")->type_name("FILE");
  proof->footer("Example: blindfetch proof 1234 --sth sth.json --log-key log.pem");
  return proof;
}

std::pair<CLI::App*, CLI::App*> add_filter_commands(CLI::App& app, FilterArguments& arguments) {
  CLI::App* filter =
      app.add_subcommand("filter", "Filter someone's stream by keys that stay secret");
  filter->require_subcommand(1);
  filter->footer("Example: blindfetch filter new --help");
  CLI::App* make =
      filter->add_subcommand("new", "Make a selector to give away, and a key file to keep");
  make->add_option("KEY", arguments.keys, "A word, or an IPv4 address");
  add_keys_from(*make, arguments.keys_from, arguments.encoding);
  add_text(*make, "-o,--output", arguments.output, "The selector")->type_name("FILE")->required();
  make->add_option("--buckets", arguments.buckets, "A key shares one with 1/N of the stream")
      ->check(CLI::Range(uint32_t{1}, filter::kMaxBuckets))
      ->capture_default_str();
  make->add_option("--max-keys", arguments.max_keys,
                   "The selector shows this, and the filter's output grows with it")
      ->check(CLI::Range(uint32_t{1}, filter::kMaxBuckets))
      ->capture_default_str();
  make->footer("Example: blindfetch filter new 192.0.2.7 -o watch.selector --key-file watch.key");
  CLI::App* open = filter->add_subcommand("open", "Recover the matches from a filter's buffer");
  open->add_option("BUFFER", arguments.buffer)->required();
  add_text(*open, "-o,--output", arguments.output, "Write here, whole or not at all")
      ->type_name("FILE");
  open->add_flag("--json", arguments.json, "Print JSON, a line a match");
  open->add_flag("--partial", arguments.partial, "If it overflowed, still give what is left");
  open->footer("Example: blindfetch filter open watch.buffer --key-file watch.key -o matches.pcap");
  for (CLI::App* command : {make, open}) {
    command->add_option("--key-file", arguments.key_file, "Only its owner can read it")
        ->type_name("FILE")
        ->required();
  }
  return {make, open};
}

void trust_publisher(const std::vector<std::string>& key_paths, Arguments& arguments) {
  arguments.input_paths.insert(arguments.input_paths.end(), key_paths.begin(), key_paths.end());
  arguments.lookup.publisher.keys = read_publisher_keys(key_paths);
  arguments.lookup.publisher.serials = make_user_serials([](const std::string& reason) {
    std::cerr << "blindfetch: this version is not remembered, so an older one could be taken "
                 "later: "
              << printable(reason) << '\n';
  });
}

int run(int argc, char** argv) {
  Arguments arguments;
  CLI::App app("Reads a record from a blindfetch server, which cannot learn which.", "blindfetch");
  app.set_version_flag("--version", "blindfetch " BLINDFETCH_VERSION);
  app.require_subcommand(1);
  app.footer(
      "Example: blindfetch get LHR --server pir.example.org:443\n\n"
      "Exit codes: 0 all found, 1 some key absent, 2 bad usage or input,\n"
      "3 server or network failure (safe to retry), 4 verification failure (do not retry).");

  CLI::App* get = app.add_subcommand("get", "Look keys up privately");
  get->add_option("KEY", arguments.keys,
                  "A table's key or words, a value in a range, a hash, an array's index from 0, or "
                  "a file's name");
  KeyOptions& keys = arguments.lookup.keys;
  CLI::Option* prefix = get->add_flag("--prefix", keys.are_prefixes,
                                      "Give a page of the records whose keys start so");
  add_text(*get, "--after", keys.after, "Start the page after this key")
      ->type_name("KEY")
      ->needs(prefix);
  get->add_option("--country", keys.country,
                  "Of phone numbers in national form; by default the database's")
      ->type_name("CODE");
  get->footer("Example: blindfetch get LHR JFK --json");
  CLI::App* proof = add_proof_command(app, arguments);
  for (CLI::App* command : {get, proof})
    add_keys_from(*command, arguments.keys_from, arguments.encoding);
  CLI::App* password = app.add_subcommand("password", "Count a password's breaches privately");
  add_encoding(*password, arguments.encoding);
  password->footer(
      "It is read from a hidden prompt, or one a line from standard input.\n"
      "Example: blindfetch password --db pwned");
  for (CLI::App* command : {get, proof, password}) add_lookup_options(*command, arguments);
  CLI::App* list = app.add_subcommand("list", "Show the names and sizes of a database's files");
  CLI::App* info = app.add_subcommand("info", "Show the server's databases and their costs");
  list->add_flag("--partitions", arguments.lists_partitions,
                 "Show a table's partitions instead, and how many records each has");
  list->footer("Example: blindfetch list --db photos");
  info->footer("Example: blindfetch info --up 1Mbit --down 20Mbit");
  bool no_cache = false;
  for (CLI::App* command : {get, proof, password, list, info}) {
    add_connection_flags(*command, arguments);
    command->add_option("--db", arguments.lookup.database, "Needed where the server has several")
        ->type_name("NAME");
    command
        ->add_option("--scheme", arguments.lookup.scheme,
                     command == list ? "Has no effect: the list is public"
                                     : "Default: the best for the link")
        ->type_name("NAME");
    command->add_flag("--json", arguments.json, "Print JSON");
    command->add_flag("--no-cache", no_cache,
                      command == info ? "Has no effect: it downloads no database or catalog"
                                      : "Neither use nor keep a downloaded database or catalog");
  }
  for (CLI::App* command : {get, proof, password, info}) {
    add_preference_flags(*command, arguments.lookup.preferences, "measured by default");
  }
  std::vector<std::string> publisher_keys;
  for (CLI::App* command : {get, proof, password, list}) {
    CLI::Option* key = add_publisher_key(*command, publisher_keys);
    add_seconds(*command, "--max-lag", 0, arguments.lookup.publisher.most_lag,
                "Take an older version for this long after seeing a newer one")
        ->default_str("600")
        ->needs(key);
  }
  for (CLI::App* command : {get, info}) {
    add_text(*command, "--partition", arguments.lookup.partition,
             "Search only this part of the database. The server learns which")
        ->type_name("VALUE");
  }
  FilterArguments filter;
  const auto [make, open] = add_filter_commands(app, filter);
  add_config_flags(app);
  if (!parse_command_line<CLI::ParseError>(app, argc, argv)) return 0;

  quiet_grpc();
  show_progress_on_terminal();
  arguments.lookup.calibration = client_calibration;
  if (!no_cache) arguments.lookup.cache = make_user_cache();
  trust_publisher(publisher_keys, arguments);
  if (const auto config = config_path(app)) {
    arguments.input_paths.push_back(*config);
    require_distinct(filter.output.value_or(""), *config);
  }
  if (make->parsed()) return filter_new_command(filter);
  if (open->parsed()) return filter_open_command(filter);
  if (password->parsed()) return password_command(arguments);
  if (get->parsed()) return get_command(arguments);
  if (proof->parsed()) return proof_command(arguments);
  return list->parsed() ? list_command(arguments) : info_command(arguments);
}

}  // namespace
}  // namespace blindfetch

int main(int argc, char** argv) {
  return blindfetch::run_main("blindfetch", [&] { return blindfetch::run(argc, argv); });
}
