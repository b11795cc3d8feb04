// From a table and some changes to its next version.
#pragma once

#include "host/storage/database.h"
#include "ingest/build.h"

namespace blindfetch {

// The files that hold an update. Each is a path, or "-" for standard input.
struct Changes {
  std::optional<std::string> upserts;  // records, in any of a table's input formats
  std::optional<std::string> deletes;  // keys, one a line
};

// The new version's manifest, and what became of the keys that the changes named.
struct Updated {
  v1::Manifest manifest;
  table::KeyCounts counts;
};

// Writes the database that building the changed input would give. The key and its format are the
// table's own. Throws kInput for malformed changes, and unless `earlier` is a table with keys.
Updated update_table(const Database& earlier, const Changes& changes, BuildOptions options,
                     const Destination& output, std::ostream& notices);

}  // namespace blindfetch
