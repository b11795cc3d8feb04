// What `build` and `update` print at their end.
#pragma once

#include "host/storage/database.h"

namespace blindfetch {

// Returns the database's shape and columns, the scheme that a client would be served under, and a
// command that finds one of its keys.
std::string build_report(const std::string& path, const Database& database,
                         const std::optional<v1::SignedHead>& head);

}  // namespace blindfetch
