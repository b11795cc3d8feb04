// Finding and running the other programs that a report takes.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace blindfetch::bench {

// In this program's own folder.
std::optional<std::string> sibling_program(std::string_view name);
std::optional<std::string> program_on_path(std::string_view name);

// Returns its standard output. No shell is involved. Fails unless it exits with 0.
std::string run_child(std::vector<std::string> command, std::string_view input = "");

}  // namespace blindfetch::bench
