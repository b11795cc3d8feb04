// The commands that look keys up: `get`, `proof` and `password`.

#include <iostream>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/file_kind.h"
#include "base/spool.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "cli/client/answer_output.h"
#include "cli/client/commands.h"
#include "cli/client/print_answer.h"
#include "cli/client/tree_head_flags.h"
#include "cli/client/user_input.h"
#include "cli/common/summary.h"
#include "client/core/password.h"
#include "client/core/proofs.h"
#include "crypto/secret_random.h"
#include "layouts/registry.h"

namespace blindfetch {
namespace {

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

// Takes the answers of one command to standard output or to -o.
class Printer {
 public:
  explicit Printer(const Arguments& arguments)
      : arguments_(arguments), json_(arguments.json), output_(arguments.output) {
    std::vector<std::string> inputs = arguments.input_paths;
    for (const auto& path :
         {arguments.keys_from, arguments.signed_head, arguments.checkpoint, arguments.log_key}) {
      if (path) inputs.push_back(*path);
    }
    const ConnectionOptions& tls = arguments.connection;
    inputs.insert(inputs.end(), {tls.authorities, tls.certificate, tls.key});
    for (const std::string& input : inputs) require_distinct(arguments.output.value_or(""), input);
  }

  // Where the output goes, there is room for a reply as large.
  std::filesystem::path spool_folder() const { return output_.folder(); }

  void print(const v1::Manifest& manifest, const std::string& key, const Answer& answer) {
    const Write write = [this](std::string_view text) { put(text); };
    if (!answer.unfit.empty()) {
      print_unfit(key, answer.unfit);
      // Raw records have nothing to show which one is missing.
      if (!json_ && manifest.has_array()) is_whole_ = false;
    } else if (manifest.has_ct_log()) {
      print_proof(key, answer.proof, false);
    } else if (json_) {
      write_json(manifest, key, answer, write);
    } else if (has_records(manifest)) {
      if (!std::exchange(first_, false)) put("\n");
      write_records(manifest, key, answer, write);
    } else if (!answer.found) {
      std::cerr << "blindfetch: there is no file " << quote(key) << "; see `blindfetch list`\n";
      is_whole_ = false;  // an empty file would pass for the one that was asked for
    } else if (output_.is_terminal()) {
      write_escaped(answer.bytes, write);
    } else {
      answer.bytes.for_each_piece([&](ByteView piece) { put(text_of(piece)); });
    }
    all_found_ = all_found_ && answer.found;
    if (answer.too_many > 0) too_common_ = key;
  }

  void print_unfit(const std::string& key, const std::string& reason) {
    if (json_) put(unfit_json(key, reason));
    unfit_.push_back(reason);
  }

  // Neither the password nor its hash is shown.
  void print_count(const Answer& answer) {
    const std::string count = answer.found ? answer.records[0][1] : "0";
    put(json_ ? concat(R"({"found": )", answer.found ? "true" : "false", R"(, "count": )", count,
                       "}\n")
              : count + '\n');
    all_found_ = all_found_ && answer.found;
  }

  void print_proof(const std::string& key, const std::optional<merkle::Proof>& proof,
                   bool verified) {
    if (!json_ && !std::exchange(first_, false)) put("\n");
    put(json_ ? proof_json(key, proof, verified) : proof_text(key, proof, verified));
    all_found_ = all_found_ && proof;
  }

  int finish(const LookupStats& stats, const Stopwatch& watch) {
    output_.finish(is_whole_ && !stats.unfinished);
    report(arguments_, stats, watch.seconds());
    for (const std::string& reason : unfit_)
      std::cerr << "blindfetch: " << printable(reason) << '\n';
    if (stats.unfinished) throw Error(*stats.unfinished);
    if (too_common_) {
      fail(ErrorKind::kInput, "the word ", quote(*too_common_),
           " has more records than the database keeps for one; try a rarer word");
    }
    if (!unfit_.empty()) return exit_code(ErrorKind::kInput);
    return all_found_ ? 0 : kExitAbsent;
  }

 private:
  void put(std::string_view text) { output_.write(text); }

  const Arguments& arguments_;
  bool json_;
  AnswerOutput output_;
  bool is_whole_ = true;
  std::vector<std::string> unfit_;
  std::optional<std::string> too_common_;
  bool first_ = true;
  bool all_found_ = true;
};

void gather_keys(Arguments& arguments, std::string_view command) {
  if (arguments.keys_from) {
    read_keys(*arguments.keys_from, arguments.encoding, arguments.keys);
  } else if (arguments.keys.empty()) {
    fail(ErrorKind::kInput, "no key was given; write `blindfetch ", command,
         " KEY...` or use --keys-from");
  }
}

}  // namespace

int get_command(Arguments arguments) {
  gather_keys(arguments, "get");
  Printer printer(arguments);
  arguments.lookup.make_store = Spool::factory(printer.spool_folder());
  arguments.lookup.check_manifest = [&](const v1::Manifest& manifest) {
    if (manifest.has_files() && !arguments.json && arguments.keys.size() > 1) {
      fail(ErrorKind::kInput, "files would run together; ask for one at a time, or use --json");
    }
  };

  const Stopwatch watch;
  const LookupStats stats =
      look_up(*make_grpc_driver(arguments.servers, arguments.connection), arguments.lookup,
              arguments.keys, std::bind_front(&Printer::print, &printer));
  return printer.finish(stats, watch);
}

int password_command(Arguments arguments) {
  std::vector<std::string> passwords = read_passwords(arguments.encoding);
  if (passwords.empty()) fail(ErrorKind::kInput, "no password was given");
  Printer printer(arguments);
  require_distinct(arguments.output.value_or(""), "-");
  arguments.lookup.make_store = Spool::factory();
  ask_for_passwords(passwords, arguments.lookup);

  const Stopwatch watch;
  const LookupStats stats =
      look_up(*make_grpc_driver(arguments.servers, arguments.connection), arguments.lookup, {},
              [&](const v1::Manifest& /*manifest*/, const std::string& /*hash*/,
                  const Answer& answer) { printer.print_count(answer); });
  for (std::string& password : passwords) wipe(password.data(), password.size());
  return printer.finish(stats, watch);
}

int proof_command(Arguments arguments) {
  gather_keys(arguments, "proof");
  const TreeHead head = tree_head(arguments);
  Printer printer(arguments);
  arguments.lookup.make_store = Spool::factory(printer.spool_folder());

  const Stopwatch watch;
  const auto [proofs, unfit, stats] =
      fetch_proofs(*make_grpc_driver(arguments.servers, arguments.connection), arguments.lookup,
                   arguments.keys, head);
  for (size_t i = 0; i < proofs.size(); ++i) {
    if (unfit[i].empty()) {
      printer.print_proof(arguments.keys[i], proofs[i], true);
    } else {
      printer.print_unfit(arguments.keys[i], unfit[i]);
    }
  }
  return printer.finish(stats, watch);
}

}  // namespace blindfetch
