// `--config FILE`, which gives a command whatever options its command line leaves out. The parser's
// types are parameters, so that this folder needs no library.
#pragma once

#include <algorithm>
#include <set>
#include <sstream>
#include <string>

#include "base/error.h"
#include "base/file.h"
#include "base/input/line_reader.h"
#include "base/sizes.h"
#include "base/text.h"

namespace blindfetch {
namespace config {

// Returns the subcommands of `app`, without the groups of options, which are commands with no name.
template <class App>
std::vector<App*> commands_of(App& app) {
  return app.get_subcommands([](App* command) { return !command->get_name().empty(); });
}

// Returns the option with this long name, or the argument with this name in the usage line, or
// null.
template <class App>
auto* find_option(App& command, const std::string& name) {
  auto* option = command.get_option_no_throw("--" + name);
  if (option == nullptr && !name.starts_with('-')) option = command.get_option_no_throw(name);
  return option;
}

// Returns whether `app` or any command under it has an option of this name.
template <class App>
bool any_command_takes(App& app, const std::string& name) {
  return find_option(app, name) != nullptr ||
         std::ranges::any_of(commands_of(app),
                             [&](App* command) { return any_command_takes(*command, name); });
}

// Returns the command that a section of the file is for. Throws kInput if there is none.
template <class App>
App& command_of(App& program, const std::vector<std::string>& section) {
  App* command = &program;
  for (const std::string& name : section) {
    const std::vector<App*> commands = commands_of(*command);
    const auto found = std::ranges::find(commands, name, &App::get_name);
    if (found == commands.end()) fail(ErrorKind::kInput, "there is no command ", quote(name));
    command = *found;
  }
  return *command;
}

// Sets an option as if the command line had given `values`. A flag takes true or false.
template <class Option>
void give(Option& option, const std::vector<std::string>& values) {
  if (values.empty()) fail(ErrorKind::kInput, option.get_name(), " has no value");
  if (option.get_expected_max() == 0) {
    if (values != std::vector<std::string>{"true"} && values != std::vector<std::string>{"false"}) {
      fail(ErrorKind::kInput, option.get_name(), " is true or false");
    }
    if (values[0] == "false") return;
  }
  option.add_result(values);
  option.run_callback();
}

// Sets the options of `command` that are still unset from the file's `text`. Throws kInput for a
// name that is unknown or repeated, in any section.
template <class App>
void apply(App& program, App& command, const std::string& text) {
  std::istringstream input(text);
  auto items = program.get_config_formatter()->from_config(input);
  // A command's own section comes before the top of the file.
  std::ranges::sort(items, std::greater(), [](const auto& item) { return item.parents.size(); });
  std::set<std::string> seen;
  std::set<const void*> settled;
  for (const auto& item : items) {
    App& owner = command_of(program, item.parents);
    if (item.name == "++" || item.name == "--") continue;  // a section's start and end
    if (item.name == "config" || item.name == "help" || item.name == "version" ||
        !any_command_takes(owner, item.name)) {
      fail(ErrorKind::kInput, "there is no option ", quote(item.fullname()));
    }
    if (!seen.insert(item.fullname()).second) {
      fail(ErrorKind::kInput, quote(item.fullname()), " is given twice");
    }
    auto* option = find_option(command, item.name);
    const bool applies = &owner == &program || &owner == &command || &owner == command.get_parent();
    if (applies && option != nullptr && option->count() == 0 && settled.insert(option).second) {
      give(*option, item.inputs);
    }
  }
}

}  // namespace config

// Returns the file that --config named, if any. Call it once the arguments are parsed.
template <class App>
std::optional<std::string> config_path(const App& program) {
  const App* command = &program;
  while (!command->get_subcommands().empty()) command = command->get_subcommands()[0];
  const auto& paths = command->get_option("--config")->results();
  return paths.empty() ? std::nullopt : std::optional(paths[0]);
}

// Adds --config to each of a program's commands. Call it once they have all their other options.
template <class App>
void add_config_flags(App& program, App* within = nullptr) {
  for (App* command : config::commands_of(within != nullptr ? *within : program)) {
    if (!config::commands_of(*command).empty()) {
      add_config_flags(program, command);
      continue;
    }
    const auto read = [&program, command](const std::string& path) {
      InputStream input(File::open(path), {.most_bytes = kMiB});
      input.take_as_text();
      try {
        std::string text;
        for (LineReader lines(input, {.has_encoding_option = false}); lines.next(); text += '\n') {
          text += lines.line();
        }
        config::apply(program, *command, text);
      } catch (const std::exception& error) {
        fail(ErrorKind::kInput, path, ": ", error.what());
      }
    };
    auto* option = command
                       ->template add_option_function<std::string>(
                           "--config", read, "More options, as lines of name = value")
                       ->type_name("FILE");
    // The file may give an option that is required. From CLI11 2.6, that takes a priority.
    if constexpr (requires { option->get_callback_priority(); }) {
      option->callback_priority(decltype(option->get_callback_priority())::PreRequirementsCheck);
    }
  }
}

}  // namespace blindfetch
