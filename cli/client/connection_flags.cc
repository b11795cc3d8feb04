#include "cli/client/connection_flags.h"

#include "cli/common/flags.h"
#include "rpc/credentials.h"

namespace blindfetch {

void add_connection_flags(CLI::App& command, Arguments& arguments) {
  CLI::App& group = *command.add_option_group("Connection");
  ConnectionOptions& options = arguments.connection;
  group.add_option("--server", arguments.servers, "Repeat it for several parties")
      ->type_name("HOST:PORT")
      ->allow_extra_args(false)
      ->default_str(kDefaultAddress);
  group.add_flag("--tls", options.tls, "Use TLS on loopback too, as to any other machine");
  add_path(group, "--tls-ca", options.authorities, "Trust these authorities, and not the system's");
  CLI::Option* certificate =
      add_path(group, "--tls-cert", options.certificate, "For a server that wants one");
  certificate->needs(
      add_path(group, "--tls-key", options.key, "Its private key")->needs(certificate));
  group.add_flag("--allow-plaintext", options.allow_plaintext, "Reach another machine without TLS");
  group
      .add_option_function<std::vector<std::string>>(
          "--token-file",
          [&](const std::vector<std::string>& paths) {
            arguments.input_paths.insert(arguments.input_paths.end(), paths.begin(), paths.end());
            options.tokens.resize(paths.size());
            std::ranges::transform(paths, options.tokens.begin(), read_token);
          },
          "A token, which tells the server who asks; each server needs its own")
      ->type_name("FILE")
      ->allow_extra_args(false);
  add_seconds(group, "--timeout", 0, options.total_timeout, "For all that is asked of the servers");
  add_seconds(group, "--patience", 0, arguments.lookup.patience,
              "With a server that is busy or restarting; 0 to try nothing again")
      ->default_str("30");
  add_size(group, "--max-download", arguments.lookup.most_download_bytes,
           "From all the servers together; 2GiB by default");
  add_seconds(group, "--wait", 0, arguments.lookup.wait,
              "For slow parties, once enough others have answered")
      ->default_str("2");
}

}  // namespace blindfetch
