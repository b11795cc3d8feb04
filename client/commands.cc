#include "client/commands.h"

#include <unistd.h>

#include <iostream>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/file.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "client/description.h"
#include "client/print_answer.h"
#include "schemes/summary.h"

namespace blindfetch {
namespace {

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

// Takes the answers of one `get` to standard output or to -o.
class Printer {
 public:
  explicit Printer(const Arguments& arguments) : json_(arguments.json) {
    if (arguments.output && *arguments.output != "-") file_.emplace(*arguments.output);
  }

  // Where the output goes, there is room for a reply as large.
  std::filesystem::path spool_folder() const { return file_ ? file_->folder() : ""; }

  void print(const v1::Manifest& manifest, const std::string& key, const Answer& answer) {
    const Write write = [this](std::string_view text) { put(text); };
    if (json_) {
      write_json(manifest, key, answer, write);
    } else if (manifest.has_table()) {
      put((std::exchange(first_, false) ? "" : "\n") + records_text(manifest, key, answer));
    } else if (!answer.found) {
      std::cerr << "blindfetch: there is no file " << quote(key) << "; see `blindfetch list`\n";
      file_.reset();  // an empty file would pass for the one that was asked for
    } else if (!file_ && isatty(STDOUT_FILENO) == 1) {
      write_escaped(answer.bytes, write);
    } else {
      answer.bytes.for_each_piece([&](ByteView piece) { put(text_of(piece)); });
    }
    all_found_ = all_found_ && answer.found;
  }

  int finish() {
    if (file_) file_->publish();
    return all_found_ ? 0 : kExitAbsent;
  }

 private:
  void put(std::string_view text) {
    if (file_) {
      file_->file().write(bytes_of(text));
    } else {
      std::cout << text;
    }
  }

  bool json_;
  std::optional<OutputFile> file_;
  bool first_ = true;
  bool all_found_ = true;
};

}  // namespace

int get_command(Arguments arguments) {
  if (arguments.keys_from) {
    read_keys(*arguments.keys_from, arguments.keys);
  } else if (arguments.keys.empty()) {
    fail(ErrorKind::kInput, "no key was given; write `blindfetch get KEY...` or use --keys-from");
  }
  Printer printer(arguments);
  arguments.lookup.spool_folder = printer.spool_folder();
  arguments.lookup.check_manifest = [&](const v1::Manifest& manifest) {
    if (manifest.has_files() && !arguments.json && arguments.keys.size() > 1) {
      fail(ErrorKind::kInput, "files would run together; ask for one at a time, or use --json");
    }
  };

  const Stopwatch watch;
  const auto server = connect(Address::parse(arguments.server), arguments.connection);
  const LookupStats stats = look_up(*server, arguments.lookup, arguments.keys,
                                    std::bind_front(&Printer::print, &printer));
  const int code = printer.finish();
  if (arguments.stats) {
    std::cerr << json_line({{"scheme", stats.scheme},
                            {"bytes_up", stats.traffic.up},
                            {"bytes_down", stats.traffic.down},
                            {"seconds", watch.seconds()}});
  }
  return code;
}

int list_command(const Arguments& arguments) {
  const auto server = connect(Address::parse(arguments.server), arguments.connection);
  const auto [database, catalog] = Describer(*server, arguments.lookup.database).describe();
  if (!database.manifest().has_files()) {
    fail(ErrorKind::kInput, quote(database.name()), " has the layout ",
         database.manifest().layout(),
         ", and only files has a catalog to list; see `blindfetch info`");
  }
  for (const files::Entry& entry : files::read_catalog(database.manifest(), catalog)) {
    std::cout << catalog_line(entry, arguments.json);
  }
  return 0;
}

int info_command(const Arguments& arguments) {
  const v1::DescribeResponse description =
      connect(Address::parse(arguments.server), arguments.connection)->describe();
  std::vector<v1::Database> databases(description.databases().begin(),
                                      description.databases().end());
  if (!arguments.lookup.database.empty()) {
    databases = {find_database(description, arguments.lookup.database)};
  }
  if (!arguments.lookup.scheme.empty()) {
    for (v1::Database& database : databases) {
      for (const v1::Offer& offer : std::exchange(*database.mutable_offers(), {})) {
        if (offer.scheme() == arguments.lookup.scheme) *database.add_offers() = offer;
      }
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

}  // namespace blindfetch
