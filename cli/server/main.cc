// `blindfetch-server`: the server's command line.
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "base/terminal_progress.h"
#include "base/text.h"
#include "cli/common/command_line.h"
#include "cli/common/config_flag.h"
#include "cli/common/flags.h"
#include "cli/common/preference_flags.h"
#include "cli/server/commands.h"
#include "cli/server/filter_command.h"
#include "cli/server/memory_flags.h"
#include "cli/server/protection_flags.h"
#include "cli/server/scheme_flags.h"
#include "cli/server/service_flags.h"
#include "cli/server/signals.h"
#include "crypto/key_files.h"
#include "layouts/registry.h"
#include "planner/lookup_price.h"
#include "schemes/api/threat_model.h"

namespace blindfetch {
namespace {

// `Options` is those of a build or of the filter.
template <class Options>
void add_text_options(CLI::App& command, Options& options) {
  add_encoding(command, options.encoding);
  command.add_option("--columns", options.columns, "Names those of a file that has no header")
      ->type_name("A,B")
      ->delimiter(',')
      ->allow_extra_args(false);
  command
      .add_option_function<std::string>(
          "--quoting",
          [&](const std::string& name) {
            options.quoting = name == "csv" ? Quoting::kCsv : Quoting::kNone;
          },
          "Whether quotes enclose cells; by default, TSV's rows must show it")
      ->check(CLI::IsMember({"csv", "none"}));
}

// For the records of a table, new or updated.
void add_record_options(CLI::App& command, BuildOptions& options) {
  add_text(command, "--format", options.format, "A table's input; inferred by default")
      ->check(CLI::IsMember(table_format_names()));
  add_text_options(command, options);
  add_text(command, "--query", options.sql_query, "A SELECT, whose rows are the records")
      ->type_name("SQL")
      ->excludes(
          add_text(command, "--table", options.sql_table, "The table or view of an SQLite database")
              ->type_name("NAME"));
  add_text(command, "--rejects", options.rejects,
           "Write the records whose keys are unfit here, and go on")
      ->type_name("FILE");
  command.add_flag("--no-compress", options.no_compress,
                   "Keep long values as they are, which clients of 0.1 can read");
  command.add_flag("--force", options.force,
                   "Take data that looks incomplete, or unlike the version that it replaces");
  command
      .add_option_function<std::string>(
          "--on-duplicate",
          [&](const std::string& name) { options.on_duplicate = table::on_duplicate_named(name); },
          "Which of a key's records to keep; all by default")
      ->check(CLI::IsMember(std::vector<std::string>(table::kOnDuplicateNames.begin(),
                                                     table::kOnDuplicateNames.end())));
  add_size(command, "--max-value", options.max_value,
           "The most that one key may hold; 256KiB by default");
  add_size(command, "--slot-size", options.slot_size,
           "Includes 8 check bytes, or a signature of 64; chosen by default");
}

void add_build_options(CLI::App& command, BuildOptions& options) {
  std::vector<std::string> layouts;
  for (const LayoutKind& kind : layout_kinds()) layouts.emplace_back(kind.name);
  add_text(command, "--layout", options.layout,
           "Default: files for a folder, array with --record-size, ct-log for get-entries "
           "JSON, hashes for a Pwned Passwords list, else table")
      ->check(CLI::IsMember(layouts));
  add_text(command, "--key", options.key,
           "A table's key, of one column or several; the first by default")
      ->type_name("COLUMN,...");
  add_text(command, "--keywords", options.keywords, "Instead, find a record by each word of this")
      ->type_name("COLUMN");
  command.add_option("--show", options.show, "With --keywords, keep only these columns")
      ->type_name("A,B")
      ->delimiter(',')
      ->allow_extra_args(false);
  command
      .add_option("--search-words", options.search_words,
                  "With --show, the most words in a search, which each costs; 3 by default")
      ->type_name("N");
  add_text(command, "--range", options.range,
           "Instead, find a record by any value from START to END, or in a CIDR block")
      ->type_name("START,END|COLUMN");
  command.add_flag("--sorted", options.sorted,
                   "Keep the keys in order, for `blindfetch get --prefix`");
  command
      .add_option("--page", options.page,
                  "With --sorted, the most keys that a prefix gives; 20 by default")
      ->type_name("N");
  add_text(command, "--country", options.country, "Of phone numbers in national form, such as CH")
      ->type_name("CODE");
  add_text(command, "--log-key", options.log_key,
           "A log's public key, to check its checkpoint's signature")
      ->type_name("FILE");
  add_text(command, "--partition", options.partition,
           "Also serve the records of each value of this alone, which a client names openly")
      ->type_name("COLUMN");
  add_text(command, "--key-format", options.key_format,
           "Which spellings are one key; text by default")
      ->check(CLI::IsMember(key_format_names()));
  command.add_flag("--hidden", options.hidden, "Take a folder's dot-names and private keys too");
  command.add_flag("--allow-empty", options.allow_empty, "Take an input with no records");
  add_size(command, "--record-size", options.record_size, "An array's record");
  command
      .add_option("--batch", options.batch, "Add a batch code, to fetch up to K keys in one scan")
      ->type_name("K");
  add_record_options(command, options);
}

void set_party(std::string_view text, SchemeOptions& options) {
  const size_t slash = text.find('/');
  const uint64_t party = from_decimal(text.substr(0, slash)).value_or(0);
  const uint64_t parties = from_decimal(text.substr(slash + 1)).value_or(0);
  if (slash == std::string_view::npos || party == 0 || party > parties || parties < 2 ||
      parties > kMaxParties) {
    fail(ErrorKind::kInput, "--party ", quote(text), " is not I/N, such as 1/3, with I from 1 to N",
         " and N from 2 to ", kMaxParties);
  }
  options.party = static_cast<uint32_t>(party);
  options.parties = static_cast<uint32_t>(parties);
}

// Adds the options that `serve` and `plan` share.
void add_offer_options(CLI::App& command, ServeOptions& options,
                       std::optional<std::string>& party) {
  command
      .add_option("--scheme", options.schemes,
                  concat("Any of ", join(scheme_names()), "; by default what suits each database"))
      ->type_name("S,S")
      ->delimiter(',')
      ->allow_extra_args(false);
  add_text(command, "--party", party,
           "Which of N parties this is, from 1; by default two serve dpf, and more goldberg")
      ->type_name("I/N");
  command.add_option("--device", options.device.kind, "auto, cpu or cuda")->capture_default_str();
  command.add_option("--isa", options.device.isa, "auto, avx512, avx2 or portable")
      ->capture_default_str();
  command.add_option("--threads", options.device.threads, "Default: every processor")
      ->check(CLI::Range(1, 4096));
  add_memory_flags(command, options.limits);
  add_preference_flags(command, options.preferences, "100Mbit by default");
  add_scheme_flags(command, options.scheme_options);
  add_build_options(command, options.build);
}

void add_client_limits(CLI::App& command, ServeOptions& options) {
  CLI::Option* allowed =
      command.add_flag("--client-driven", options.client_driven,
                       "Let clients choose their own parameters of xpir, seal, paillier and dj");
  add_size(command, "--client-memory", options.client_memory,
           "For all such streams together; 256MiB by default")
      ->needs(allowed);
  add_number(
      command, "--client-seconds", 0.001, 3600,
      [&](double seconds) { options.client_seconds = seconds; },
      "For one such look-up; 10 by default")
      ->needs(allowed);
}

CLI::App* add_filter_command(CLI::App& app, FilterOptions& options) {
  CLI::App* filter =
      app.add_subcommand("filter", "Run a client's encrypted selector over a stream");
  filter->add_option("SELECTOR", options.selector, "From `blindfetch filter new`")->required();
  filter->add_option("INPUT", options.input, "pcap, JSON Lines, CSV or a list; - is standard input")
      ->required();
  add_text(*filter, "-o,--output", options.output, "For the client to open")
      ->type_name("BUFFER")
      ->required();
  add_size(*filter, "--capacity", options.capacity,
           "Of matches, true and false, that a buffer holds; 1MiB by default", 1);
  add_text(*filter, "--address", options.address, "Of a packet; either by default")
      ->check(CLI::IsMember({"source", "destination", "either"}));
  add_text(*filter, "--keywords", options.keywords,
           "Whose words and addresses count; all by default")
      ->type_name("COLUMN");
  add_text(*filter, "--format", options.format, "Inferred by default")
      ->check(CLI::IsMember({"pcap", "csv", "tsv", "jsonl", "list"}));
  add_text_options(*filter, options);
  filter->add_flag("--allow-empty", options.allow_empty,
                   "Replace a buffer even if the stream has no records");
  filter->footer(
      "Example: tcpdump -w - | blindfetch-server filter watch.selector - -o watch.buffer");
  return filter;
}

std::pair<CLI::App*, CLI::App*> add_update_commands(CLI::App& app, std::string& path,
                                                    Changes& changes, BuildOptions& options) {
  CLI::App* update = app.add_subcommand("update", "Make a new version of a database, in its place");
  update->add_option("DB", path)->required();
  add_text(*update, "--upsert", changes.upserts, "Records that replace all those of their keys")
      ->type_name("FILE");
  add_text(*update, "--delete", changes.deletes, "Keys to remove first, one a line")
      ->type_name("FILE");
  update->add_flag("--delta", changes.as_delta,
                   "Write only the changed keys, and keep the rest beside them as DB.VERSION.base");
  add_record_options(*update, options);
  update->footer(
      "Example: blindfetch-server update airports.bfdb --delta --upsert new.csv --delete "
      "closed.txt");
  CLI::App* compact = app.add_subcommand("compact", "Fold a database's delta into its base");
  compact->add_option("DB", path)->required();
  add_size(*compact, "--slot-size", options.slot_size,
           "Includes 8 check bytes, or a signature of 64; chosen by default");
  compact->add_flag("--force", options.force, "Sign with another key than the database has");
  compact->footer("Example: blindfetch-server compact airports.bfdb");
  return {update, compact};
}

// A secret that is missing is then a slip, and not one to make.
bool has_hidden_records(const std::string& path) try {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) &&
         Database(File::open(path)).manifest().has_hiding();
} catch (const Error&) {
  return false;
}

int run(int argc, char** argv) {
  CLI::App app("Builds and serves databases that clients read privately.", "blindfetch-server");
  app.set_version_flag("--version", "blindfetch-server " BLINDFETCH_VERSION);
  app.require_subcommand(1);
  app.footer("Example: blindfetch-server serve airports.csv --key code");
  std::string path;
  std::string output;
  bool json = false;
  ServeOptions options;

  CLI::App* build = app.add_subcommand("build", "Make a database file");
  std::vector<std::string> inputs;
  build
      ->add_option("INPUT", inputs,
                   "CSV, TSV, JSON, SQLite, a list, hashes, flat records, a log or a folder; - is "
                   "standard input. A table may have several")
      ->required();
  add_text(*build, "-o,--output", output, "The database to write")->type_name("DB")->required();
  add_build_options(*build, options.build);
  build->footer("Example: blindfetch-server build airports.csv --key code -o airports.bfdb");

  Changes changes;
  const auto [update, compact] = add_update_commands(app, path, changes, options.build);

  CLI::App* renew = app.add_subcommand("renew", "Put off the expiry of a signed database");
  renew->add_option("DB", path)->required();
  renew->footer("Example: blindfetch-server renew airports.bfdb --sign publisher.pem --expires 7d");
  ProtectionFlags protection;
  protection.add_signing(*renew)->required();
  for (CLI::App* command : {build, update, compact}) {
    protection.add_signing(*command);
    protection.add_hiding(*command);
  }

  CLI::App* serve = app.add_subcommand("serve", "Answer private look-ups over gRPC");
  serve->add_option("DB_OR_INPUT", options.paths, "Databases, or inputs to build first")
      ->required();
  add_service_flags(*serve, options);
  CLI::Option* cache =
      add_text(*serve, "--cache", options.cache, "For what is prepared; by default DB.cache")
          ->type_name("FOLDER");
  serve->add_flag("--no-cache", options.no_cache, "Prepare afresh, and keep nothing")
      ->excludes(cache);
  add_seconds(*serve, "--keep-previous", 0, options.keep_previous,
              "Go on serving a replaced version for this long; by default 600 for a party, and "
              "else only while clients use it");
  protection.add_hiding(*serve);
  add_client_limits(*serve, options);
  std::optional<std::string> party;
  add_offer_options(*serve, options, party);
  serve->footer(
      "Examples:\n"
      "  blindfetch-server serve airports.csv --key code\n"
      "  blindfetch-server serve airports.bfdb --listen 0.0.0.0:443 --tls-cert chain.pem --tls-key "
      "key.pem\n"
      "  mpirun -n 3 --bind-to none blindfetch-server serve large.bfdb");

  CLI::App* plan = app.add_subcommand("plan", "Show what each scheme would take, and the choice");
  plan->add_option("DB_OR_INPUT", options.paths)->required()->expected(1);
  plan->add_flag("--json", json, "Print JSON");
  protection.add_hiding(*plan);
  add_offer_options(*plan, options, party);
  plan->footer("Example: blindfetch-server plan airports.bfdb --up 1Mbit --down 20Mbit");
  FilterOptions filter_options;
  const CLI::App* filter = add_filter_command(app, filter_options);

  CLI::App* inspect = app.add_subcommand("inspect", "Show a database's shape and costs");
  inspect->add_option("DB", path)->required();
  inspect->add_flag("--json", json, "Print JSON");
  CLI::App* verify = app.add_subcommand("verify", "Check every byte of a database");
  verify->add_option("DB", path)->required();
  std::vector<std::string> publisher_keys;
  add_publisher_key(*verify, publisher_keys);
  inspect->footer("Example: blindfetch-server inspect airports.bfdb --json");
  verify->footer("Example: blindfetch-server verify airports.bfdb");
  add_config_flags(app);
  if (!parse_command_line<CLI::ParseError>(app, argc, argv)) return 0;

  show_progress_on_terminal();
  if (getpid() == 1) die_of_stop_signals();
  // So that a limit on file sizes is an error with a cause.
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);
  const ServerTls& tls = options.service.tls;
  options.build.secret_paths = {tls.key, options.token_file, config_path(app).value_or("")};

  options.build.token_file = options.token_file;
  options.build.price = lookup_price;
  protection.apply(options.build,
                   build->parsed() && (options.build.force || !has_hidden_records(output)));

  if (build->parsed()) {
    options.build.more_inputs.assign(inputs.begin() + 1, inputs.end());
    build_command(inputs[0], output, options.build, protection.terms);
  }
  if (update->parsed()) update_command(path, changes, options.build, protection.terms);
  if (compact->parsed()) compact_command(path, options.build, protection.terms);
  if (renew->parsed()) renew_command(path, *options.build.signing_key, protection.terms);
  options.scheme_options.threads = options.device.threads;
  if (party) set_party(*party, options.scheme_options);
  if (serve->parsed()) serve_command(options);
  if (plan->parsed()) plan_command(options, json);
  if (filter->parsed()) filter_command(filter_options);
  if (inspect->parsed()) inspect_command(path, json);
  if (verify->parsed()) verify_command(path, read_publisher_keys(publisher_keys));
  return 0;
}

}  // namespace
}  // namespace blindfetch

int main(int argc, char** argv) {
  return blindfetch::run_main("blindfetch-server", [&] { return blindfetch::run(argc, argv); });
}
