// The file that holds the secret of hidden records: a line of "blindfetch secret " and 64 hex
// digits.
#pragma once

#include <memory>
#include <string>

#include "layouts/hiding/owner_secret.h"

namespace blindfetch {

// Returns the secret in a file. Throws kInput, with the cause, if it is missing or holds none.
std::shared_ptr<const hiding::OwnerSecret> read_secret_file(const std::string& path);

// Writes a new secret, whole, durably and for its owner alone, unless the path names something
// already. Returns whether it did. Throws kInput if the file cannot be created.
bool make_secret_file(const std::string& path);

}  // namespace blindfetch
