#include "client/connection_flags.h"

#include <cmath>

#include "base/error.h"
#include "proto/credentials.h"

namespace blindfetch {
namespace {

template <class Duration>
CLI::Option* add_seconds(CLI::App& command, const std::string& name, Duration& duration,
                         const std::string& help) {
  const auto set = [name, &duration](double seconds) {
    if (std::isnan(seconds)) fail(ErrorKind::kInput, name, " is not a number");
    duration = std::chrono::milliseconds(std::llround(seconds * 1000));
  };
  return command.add_option_function<double>(name, set, help)
      ->type_name("SECONDS")
      ->check(CLI::Range(0.0, 86400.0).description(""));
}

std::string read_token(const std::string& path) {
  std::vector<std::string> tokens = read_tokens(path);
  if (tokens.size() > 1) {
    fail(ErrorKind::kInput, path, " has ", tokens.size(), " tokens; keep only your own in it");
  }
  return std::move(tokens[0]);
}

}  // namespace

void add_connection_flags(CLI::App& command, Arguments& arguments) {
  CLI::App& group = *command.add_option_group("Connection");
  ConnectionOptions& options = arguments.connection;
  group.add_option("--server", arguments.servers, "Repeat it for several parties")
      ->type_name("HOST:PORT")
      ->allow_extra_args(false)
      ->default_str(kDefaultAddress);
  group.add_flag("--tls", options.tls, "Use TLS on loopback too, as to any other machine");
  const auto add_path = [&](const std::string& name, std::string& path, const char* help) {
    return group.add_option(name, path, help)
        ->type_name("FILE")
        ->each([name](const std::string& text) {
          if (text.empty()) fail(ErrorKind::kInput, name, " is empty; give a file");
        });
  };
  add_path("--tls-ca", options.authorities, "Trust these authorities, and not the system's");
  CLI::Option* certificate =
      add_path("--tls-cert", options.certificate, "For a server that wants one");
  certificate->needs(add_path("--tls-key", options.key, "Its private key")->needs(certificate));
  group.add_flag("--allow-plaintext", options.allow_plaintext, "Reach another machine without TLS");
  group
      .add_option_function<std::vector<std::string>>(
          "--token-file",
          [&](const std::vector<std::string>& paths) {
            options.tokens.resize(paths.size());
            std::ranges::transform(paths, options.tokens.begin(), read_token);
          },
          "A token, which tells the server who asks; repeat it to give each server its own")
      ->type_name("FILE")
      ->allow_extra_args(false);
  add_seconds(group, "--timeout", options.total_timeout, "For all that is asked of the servers");
  add_seconds(group, "--wait", arguments.lookup.wait,
              "For slow parties, once enough others have answered")
      ->default_str("2");
}

}  // namespace blindfetch
