// From a database to its hidden form, and back. Builds and updates work on the plain form alone. A
// hidden file has that sealed within it, where it is never served and only the secret opens it.
#pragma once

#include "host/storage/snapshot.h"
#include "ingest/build.h"
#include "layouts/registry.h"

namespace blindfetch {

// Throws kInput unless the records of that layout can be hidden.
void require_hideable(const LayoutKind& kind);

// Returns the options for writing the plain form: without what applies to the slots that are
// served.
BuildOptions for_plain_form(BuildOptions options);

// Writes the hidden form of a base or a delta that was written with `for_plain_form`, under the
// options' secret and any signing key, and returns its manifest.
v1::Manifest write_hidden(const Database& plain, const BuildOptions& options,
                          const Destination& output);

// Throws kInput if the records are hidden, and `secret` is null or is not theirs.
void require_secret_of(const Snapshot& snapshot, const hiding::OwnerSecret* secret);

// Returns the plain form of a version, which is itself unless it is hidden. It decrypts only what
// is read. Throws as `require_secret_of` does, and kVerification on damage.
Snapshot plain_form(const Snapshot& snapshot, const hiding::OwnerSecret* secret);

}  // namespace blindfetch
