// Where a signed database's head is kept. The first is in the file's header, so that the two appear
// together. A renewal is a small file beside it, DB.head, so that the database stays as it is.
#pragma once

#include "base/times.h"
#include "crypto/ed25519.h"
#include "host/storage/snapshot.h"

namespace blindfetch {

// Returns the head of a version, under a serial that is higher than `earlier_serial`.
v1::SignedHead sign_head(const Snapshot& snapshot, const ed25519::SigningKey& key,
                         const std::string& name, WallTime now, std::chrono::seconds lifetime,
                         uint64_t earlier_serial = 0);

// Puts a head in a finished database that has not been published.
void attach_head(File& file, const v1::SignedHead& head);

// Throws kVerification unless a signed version has a head, made for it with the key of its slots.
void require_own_head(const Snapshot& snapshot);

// Returns where a renewal of the database at `path` lies.
std::filesystem::path renewal_path(const std::filesystem::path& path);

// Writes a renewal, durably. Throws kInput if a file of another kind is in its place.
void write_renewal(const std::filesystem::path& path, const v1::SignedHead& head);

// Removes a renewal, but no file of another kind.
void remove_renewal(const std::filesystem::path& path);

// Gives a snapshot the renewal beside `path`, if that is its own and is later than its head.
// Returns what is wrong with a file there that cannot be read or is damaged, or else an empty
// string.
std::string take_renewal(const std::filesystem::path& path, Snapshot& snapshot);

}  // namespace blindfetch
