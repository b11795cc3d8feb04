// Finding and running the other programs that a report takes.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace blindfetch::bench {

// Returns the path of a program in this program's own folder, if it is there.
std::optional<std::string> sibling_program(std::string_view name);
// Returns the path of a program in one of PATH's absolute folders, if it is there.
std::optional<std::string> program_on_path(std::string_view name);

// Runs a program by its path, with no shell, and returns its standard output. Unless it exits with
// 0, this throws: kVerification if that is what its exit code means, and otherwise kUnavailable.
std::string run_child(std::vector<std::string> command, std::string_view input = "");

}  // namespace blindfetch::bench
