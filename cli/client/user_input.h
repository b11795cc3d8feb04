// What a user gives besides arguments: lists of keys, and passwords.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/file.h"

namespace blindfetch {

// The encoding of text that has no byte-order mark, as iconv names it. It is UTF-8 by default.
using Encoding = std::optional<std::string>;

// Both functions throw kInput for over a million lines, or over 64 MiB.

// Appends each line of the file that is not blank to `keys`. The path "-" is standard input. A
// key may hold zero bytes, unless no encoding is given and they look like those of UTF-16.
void read_keys(const std::string& path, const Encoding& encoding, std::vector<std::string>& keys);

// Returns one password from a prompt that does not echo, if standard input is a terminal. Otherwise
// returns each of its lines that is not empty.
std::vector<std::string> read_passwords(const Encoding& encoding);

}  // namespace blindfetch
