// The commands that look keys up: `get` and `proof`.
#include <unistd.h>

#include <iostream>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/file.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "client/commands.h"
#include "client/print_answer.h"
#include "client/proofs.h"
#include "schemes/summary.h"

namespace blindfetch {
namespace {

std::string read_whole(File& file, uint64_t most = UINT64_MAX) {
  std::string text;
  Bytes piece(64 * kKiB);
  while (const size_t size = file.read(piece)) {
    text += text_of(piece).substr(0, size);
    if (text.size() > most) fail(ErrorKind::kInput, file.name(), " is over ", format_size(most));
  }
  return text;
}

// One key a line. Empty lines are passed over.
void read_keys(const std::string& path, std::vector<std::string>& keys) {
  File file = File::open(path);
  const std::string text = read_whole(file);
  if (text.find('\0') != std::string::npos) {
    fail(ErrorKind::kInput, file.name(), " is not UTF-8 text; save it as that, one key a line");
  }
  for (size_t start = text.starts_with("\xEF\xBB\xBF") ? 3 : 0; start < text.size();) {
    const size_t end = std::min(text.find_first_of("\r\n", start), text.size());
    if (end > start) keys.push_back(text.substr(start, end - start));
    start = end + 1;
  }
}

// Takes the answers of one command to standard output or to -o.
class Printer {
 public:
  explicit Printer(const Arguments& arguments) : json_(arguments.json) {
    if (arguments.output && *arguments.output != "-") file_.emplace(*arguments.output);
  }

  // Where the output goes, there is room for a reply as large.
  std::filesystem::path spool_folder() const { return file_ ? file_->folder() : ""; }

  void print(const v1::Manifest& manifest, const std::string& key, const Answer& answer) {
    const Write write = [this](std::string_view text) { put(text); };
    if (manifest.has_ct_log()) {
      print_proof(key, answer.proof, false);
    } else if (json_) {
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

  void print_proof(const std::string& key, const std::optional<merkle::Proof>& proof,
                   bool verified) {
    if (!json_ && !std::exchange(first_, false)) put("\n");
    put(json_ ? proof_json(key, proof, verified) : proof_text(key, proof, verified));
    all_found_ = all_found_ && proof;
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

void gather_keys(Arguments& arguments, std::string_view command) {
  if (arguments.keys_from) {
    read_keys(*arguments.keys_from, arguments.keys);
  } else if (arguments.keys.empty()) {
    fail(ErrorKind::kInput, "no key was given; write `blindfetch ", command,
         " KEY...` or use --keys-from");
  }
}

// With --stats, standard error has one line and that says it all.
void report(const Arguments& arguments, const LookupStats& stats, double seconds) {
  if (!arguments.stats) {
    for (const std::string& liar : stats.liars) {
      std::cerr << "blindfetch: " << printable(liar)
                << " gave wrong replies; the answer is from the others\n";
    }
    for (const auto& [server, reason] : stats.left_out) {
      std::cerr << printable(concat("blindfetch: did without ", server, ": ", reason)) << '\n';
    }
    return;
  }
  nlohmann::ordered_json line{{"scheme", stats.scheme},
                              {"bytes_up", stats.traffic.up},
                              {"bytes_down", stats.traffic.down},
                              {"seconds", seconds}};
  if (arguments.servers.size() > 1) {
    line["liars"] = stats.liars;
    line["left_out"] = nlohmann::ordered_json::array();
    for (const auto& [server, reason] : stats.left_out) {
      line["left_out"].push_back({{"server", server}, {"reason", reason}});
    }
  }
  std::cerr << json_line(line);
}

TreeHead tree_head(const Arguments& arguments) {
  const std::optional<std::string>& root = arguments.root;
  const std::optional<std::string>& size = arguments.tree_size;
  if (root && size && !arguments.signed_head && !arguments.log_key) {
    return TreeHead::given(*root, *size);
  }
  if (root || size || !arguments.signed_head || !arguments.log_key) {
    fail(
        ErrorKind::kInput,
        "a proof is checked against --root and --tree-size, or --sth and --log-key; give one pair");
  }
  File head = File::open(*arguments.signed_head);
  File key = File::open(*arguments.log_key);
  return TreeHead::signed_by(read_whole(head, 64 * kKiB), read_whole(key, 64 * kKiB));
}

}  // namespace

int get_command(Arguments arguments) {
  gather_keys(arguments, "get");
  Printer printer(arguments);
  arguments.lookup.spool_folder = printer.spool_folder();
  arguments.lookup.check_manifest = [&](const v1::Manifest& manifest) {
    if (manifest.has_files() && !arguments.json && arguments.keys.size() > 1) {
      fail(ErrorKind::kInput, "files would run together; ask for one at a time, or use --json");
    }
  };

  const Stopwatch watch;
  const LookupStats stats =
      look_up(connect_all(arguments.servers, arguments.connection), arguments.lookup,
              arguments.keys, std::bind_front(&Printer::print, &printer));
  const int code = printer.finish();
  report(arguments, stats, watch.seconds());
  return code;
}

int proof_command(Arguments arguments) {
  gather_keys(arguments, "proof");
  const TreeHead head = tree_head(arguments);
  Printer printer(arguments);
  arguments.lookup.spool_folder = printer.spool_folder();

  const Stopwatch watch;
  const auto [proofs, stats] = fetch_proofs(connect_all(arguments.servers, arguments.connection),
                                            arguments.lookup, arguments.keys, head);
  for (size_t i = 0; i < proofs.size(); ++i)
    printer.print_proof(arguments.keys[i], proofs[i], true);
  const int code = printer.finish();
  report(arguments, stats, watch.seconds());
  return code;
}

}  // namespace blindfetch
