// What a user gives besides arguments: lists of keys, and passwords.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/file.h"

namespace blindfetch {

using Encoding = std::optional<std::string>;

// Both refuse over a million lines, or over 64 MiB.

// One key a line. Blank lines are passed over.
void read_keys(const std::string& path, const Encoding& encoding, std::vector<std::string>& keys);

// One from a prompt that does not echo, or else each line of standard input that is not empty.
std::vector<std::string> read_passwords(const Encoding& encoding);

}  // namespace blindfetch
