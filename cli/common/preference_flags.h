// The options that say what a look-up should be best at, as every program takes them.
#pragma once

#include <CLI/CLI.hpp>

#include "schemes/api/cost_model.h"

namespace blindfetch {

// Adds --up, --down and --optimize. `otherwise` ends the help of the first two, and says what is
// used for a rate that is not given.
inline void add_preference_flags(CLI::App& command, Preferences& preferences,
                                 const std::string& otherwise) {
  const auto add_rate = [&](const std::string& flag, std::optional<double>& rate,
                            const char* help) {
    command.add_option(flag)
        ->description(help + otherwise)
        ->type_name("RATE")
        ->each([flag, &rate](const std::string& text) { rate = parse_rate(text, flag); });
  };
  add_rate("--up", preferences.up, "The link to the server, such as 10kbit or 20Mbit; ");
  add_rate("--down", preferences.down, "And back; ");
  static const std::map<std::string, Objective> kObjectives{{"latency", Objective::kLatency},
                                                            {"resources", Objective::kResources},
                                                            {"cost", Objective::kCost}};
  command
      .add_option_function<std::string>(
          "--optimize",
          [&](const std::string& name) { preferences.objective = kObjectives.at(name); },
          "The round trip (default), the sum of all times, or a cloud's bill")
      ->check(CLI::IsMember(kObjectives));
}

}  // namespace blindfetch
