// From a table and some changes to its next version.
#pragma once

#include "host/storage/database.h"
#include "ingest/build.h"

namespace blindfetch {

// Paths, or "-" for standard input.
struct Changes {
  std::optional<std::string> upserts;  // records, in any of a table's input formats
  std::optional<std::string> deletes;  // keys, one a line
};

struct Updated {
  v1::Manifest manifest;
  table::KeyCounts counts;
};

// Gives what building the changed input would. The key and its format are the table's own.
Updated update_table(const Database& earlier, const Changes& changes, BuildOptions options,
                     const Destination& output, std::ostream& notices);

}  // namespace blindfetch
