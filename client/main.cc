// `blindfetch`: the client's command line.
#include <grpc/support/log.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/command_line.h"
#include "base/file.h"
#include "base/progress.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "client/lookup.h"
#include "client/print_answer.h"
#include "schemes/summary.h"

namespace blindfetch {
namespace {

struct Arguments {
  std::string server = kDefaultAddress;
  ConnectionOptions connection;
  LookupOptions lookup;
  bool json = false;
  bool stats = false;
  std::vector<std::string> keys;
  std::optional<std::string> keys_from;
  std::optional<std::string> output;
};

// One key a line. Empty lines are passed over.
void read_keys(const std::string& path, std::vector<std::string>& keys) {
  File file = File::open(path);
  std::string text;
  Bytes piece(64 * kKiB);
  while (const size_t size = file.read(piece)) text += text_of(piece).substr(0, size);
  if (text.find('\0') != std::string::npos) {
    fail(ErrorKind::kInput, file.name(), " is not UTF-8 text; save it as that, one key a line");
  }
  for (size_t start = text.starts_with("\xEF\xBB\xBF") ? 3 : 0; start < text.size();) {
    const size_t end = std::min(text.find_first_of("\r\n", start), text.size());
    if (end > start) keys.push_back(text.substr(start, end - start));
    start = end + 1;
  }
}

int get(Arguments& arguments) {
  if (arguments.keys_from) {
    read_keys(*arguments.keys_from, arguments.keys);
  } else if (arguments.keys.empty()) {
    fail(ErrorKind::kInput, "no key was given; write `blindfetch get KEY...` or use --keys-from");
  }
  std::optional<OutputFile> file;
  if (arguments.output && *arguments.output != "-") file.emplace(*arguments.output);
  const bool terminal = !file && isatty(STDOUT_FILENO) == 1;
  const auto write = [&](std::string_view text) {
    if (file) {
      file->file().write(bytes_of(text));
    } else {
      std::cout << text;
    }
  };

  const Stopwatch watch;
  const auto server = connect(Address::parse(arguments.server), arguments.connection);
  bool all_found = true;
  bool first = true;
  const auto print = [&](const v1::Manifest& manifest, const std::string& key,
                         const Answer& answer) {
    all_found = all_found && answer.found;
    if (arguments.json) {
      write(answer_json(manifest, key, answer));
    } else if (!manifest.has_array()) {
      write((first ? "" : "\n") + answer_text(manifest, key, answer));
    } else if (terminal) {
      write(printable(text_of(answer.bytes)) + '\n');
    } else {
      write(text_of(answer.bytes));
    }
    first = false;
  };
  const LookupStats stats = look_up(*server, arguments.lookup, arguments.keys, print);
  if (file) file->publish();
  if (arguments.stats) {
    std::cerr << json_line({{"scheme", stats.scheme},
                            {"bytes_up", stats.traffic.up},
                            {"bytes_down", stats.traffic.down},
                            {"seconds", watch.seconds()}});
  }
  return all_found ? 0 : kExitAbsent;
}

int info(const Arguments& arguments) {
  const v1::DescribeResponse description =
      connect(Address::parse(arguments.server), arguments.connection)->describe();
  std::vector<v1::Database> databases(description.databases().begin(),
                                      description.databases().end());
  if (!arguments.lookup.database.empty()) {
    databases = {find_database(description, arguments.lookup.database)};
  }
  if (!arguments.lookup.scheme.empty()) {
    for (v1::Database& database : databases) {
      auto& offers = *database.mutable_offers();
      const auto other = [&](const v1::Offer& offer) {
        return offer.scheme() != arguments.lookup.scheme;
      };
      offers.erase(std::remove_if(offers.begin(), offers.end(), other), offers.end());
    }
  }
  if (arguments.json) {
    auto list = nlohmann::ordered_json::array();
    for (const v1::Database& database : databases) list.push_back(summary_json(database));
    std::cout << json_line(
        {{"device", description.device()}, {"isa", description.isa()}, {"databases", list}});
    return 0;
  }
  std::cout << printable(concat(arguments.server, " computes on ", description.device(), " (",
                                description.isa(), ')'))
            << '\n';
  for (const v1::Database& database : databases) std::cout << '\n' << summary_text(database);
  return 0;
}

int run(int argc, char** argv) {
  Arguments arguments;
  CLI::App app("Reads a record from a blindfetch server, which cannot learn which.", "blindfetch");
  app.set_version_flag("--version", "blindfetch " BLINDFETCH_VERSION);
  app.require_subcommand(1);
  app.footer(
      "Exit codes: 0 all found, 1 some key absent, 2 bad usage or input,\n"
      "3 server or network failure (safe to retry), 4 verification failure (do not retry).");

  CLI::App* get_command = app.add_subcommand("get", "Look keys up privately");
  get_command->add_option("KEY", arguments.keys, "A table's key, or an array's index from 0");
  get_command
      ->add_option("--keys-from", arguments.keys_from, "More keys, one a line; - is standard input")
      ->type_name("FILE");
  get_command->add_option("-o,--output", arguments.output, "Write here, whole or not at all")
      ->type_name("FILE");
  get_command->add_flag("--stats", arguments.stats,
                        "Print the scheme, bytes and time on standard error");
  get_command->footer("Example: blindfetch get LHR JFK --json");
  CLI::App* info_command =
      app.add_subcommand("info", "Show the server's databases and their costs");
  for (CLI::App* command : {get_command, info_command}) {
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
  return get_command->parsed() ? get(arguments) : info(arguments);
}

}  // namespace
}  // namespace blindfetch

int main(int argc, char** argv) {
  return blindfetch::run_main("blindfetch", [&] { return blindfetch::run(argc, argv); });
}
