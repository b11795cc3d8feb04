// From a database and some changes to its next version.
#pragma once

#include "host/storage/snapshot.h"
#include "ingest/build.h"

namespace blindfetch {

// The files that hold an update. Each is a path, or "-" for standard input.
struct Changes {
  std::optional<std::string> upserts;  // records, in any format that a build takes
  std::optional<std::string> deletes;  // keys, one a line
  bool as_delta = false;
};

// The manifest of the file that was written, and what became of the keys that the changes named.
struct Updated {
  v1::Manifest manifest;
  KeyCounts counts;
  bool is_written = true;  // false, with the earlier manifest, if a delta would change nothing
};

// Writes the database that building the changed input would give. If the changes ask for it, and
// are small enough for that to pay, writes only a delta over the same base. The key and its format
// are the database's own. Throws kInput for malformed changes, and for a database with no keys, and
// if the options lack the signing key or the secret that it needs.
Updated update_database(const Snapshot& earlier, const Changes& changes, BuildOptions options,
                        const Destination& output, std::ostream& notices);

// Writes the same records with no delta, as a fresh build would, and returns the manifest.
v1::Manifest compact_database(const Snapshot& earlier, BuildOptions options,
                              const Destination& output);

// Returns whether the options sign with another key than a version has, or hide what it does not.
// The next version is then whole.
bool changes_protection(const Snapshot& earlier, const BuildOptions& options);

// Returns whether the deltas since the last whole version have cost as much to write as another
// would. It follows from the manifests alone, so parties that update alike compact alike.
bool is_due_for_compaction(const Snapshot& snapshot);

}  // namespace blindfetch
