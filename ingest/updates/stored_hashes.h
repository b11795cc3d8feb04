// The entries in the file of a list of hashes, or of a delta of one.
#pragma once

#include "host/storage/database.h"
#include "layouts/hashes/reader.h"

namespace blindfetch {

using CountVisitor = std::function<void(const hashes::Mixed& hash, uint64_t count)>;

// Calls `visit` for every entry, with as much of its home as the file keeps. Throws kVerification
// on damage.
void for_each_stored_hash(const Database& database, const CountVisitor& visit);

}  // namespace blindfetch
