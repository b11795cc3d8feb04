// What a user gives besides arguments: lists of keys, and passwords.
#pragma once

#include <string>
#include <vector>

#include "base/file.h"

namespace blindfetch {

// One key a line. Empty lines are passed over.
void read_keys(const std::string& path, std::vector<std::string>& keys);

// One from a prompt that does not echo, or else each line of standard input.
std::vector<std::string> read_passwords();

}  // namespace blindfetch
