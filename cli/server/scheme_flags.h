// The options that shape a scheme, as `serve`, `plan` and the benchmark take them.
#pragma once

#include <CLI/CLI.hpp>

#include "cli/common/flags.h"
#include "crypto/security.h"
#include "schemes/api/scheme_server.h"

namespace blindfetch {

// Adds the flag of one scheme's option, whose help names the schemes that take it.
inline void add_scheme_flag(CLI::App& group, const SchemeOption& option, SchemeOptions& options) {
  const std::string name(option.flag);
  const std::string help = concat(join(schemes_taking(option)), ": ", option.help);
  const auto set = [&option, &options](const auto& value) { options.set({option, value}); };
  if (option.kind == SchemeOption::Kind::kSize) {
    add_size_function(group, name, set, help, option.least);
    return;
  }
  CLI::Option* flag = option.kind == SchemeOption::Kind::kName
                          ? group.add_option_function<std::string>(name, set, help)
                          : group.add_option_function<uint64_t>(name, set, help);
  if (!option.choices.empty()) {
    flag->check(
        CLI::IsMember(std::vector<std::string>(option.choices.begin(), option.choices.end())));
  } else if (option.kind == SchemeOption::Kind::kNumber) {
    flag->check(CLI::Range(option.least, option.most));
  }
}

// Adds the flags that all schemes share, and those of every scheme in the registry.
inline void add_scheme_flags(CLI::App& command, SchemeOptions& options) {
  command.add_option("--security", options.security, "The least level, in bits")
      ->check(CLI::IsMember(std::vector(kSecurityLevels.begin(), kSecurityLevels.end())))
      ->capture_default_str();
  CLI::App& group = *command.add_option_group("Of some schemes", "Each is chosen by default");
  group.option_defaults()->always_capture_default(false);
  group.add_flag("--dynamic", options.dynamic, "Import nothing: transform the file in every scan");
  for (const SchemeOption* option : all_scheme_options()) add_scheme_flag(group, *option, options);
}

}  // namespace blindfetch
