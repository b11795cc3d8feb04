// Putting a new version of a database in its file's place, one writer at a time.
#pragma once

#include <string>

#include "host/storage/snapshot.h"
#include "ingest/build.h"

namespace blindfetch {

// What a new head says besides the version.
struct HeadTerms {
  std::chrono::seconds lifetime = std::chrono::days(30);
  std::optional<std::string> name;  // by default an update's earlier head's, or else the file's
};

// Opens the file at `path` once no other writer has it, and keeps them out until it is closed.
// Otherwise an update would undo what came while it ran. Throws kInput unless it is a regular file
// that may be replaced.
File open_locked(const std::string& path);

// Puts a finished database or delta at `path`, durably, and returns what to print of it. If the
// options sign, it first gets a head. `earlier` is the version that it was made from, if any.
// Throws kUnavailable if the path no longer holds that.
std::string publish(OutputFile& output, const std::string& path, const BuildOptions& options,
                    const HeadTerms& terms, const Snapshot* earlier = nullptr);

// Writes a new head for the version at `path`, whose lock the caller holds, and returns what to
// print of it. Throws kInput unless the version has that key, and kVerification if it has been
// altered.
std::string renew(const std::string& path, const Snapshot& snapshot, const ed25519::SigningKey& key,
                  const HeadTerms& terms);

// Throws kInput if there is no file at `path` but a base of one, which a delta that was moved away
// may need, and which writing there would remove.
void require_no_stray_base(const std::string& path);

// Removes the bases that the database at `path` no longer needs. It takes the lock, so the caller
// must not hold that.
void remove_unused_bases(const std::string& path);

}  // namespace blindfetch
