// The bytes of a batch code's buckets, which lie end to end in a database file.
#pragma once

#include <filesystem>
#include <functional>

#include "base/progress.h"
#include "proto/manifest.h"

namespace blindfetch {

// Returns the size of all the buckets together, or zero if there is no batch code.
inline uint64_t all_bucket_bytes(const v1::Manifest& manifest) {
  return manifest.batch().buckets() * bucket_slots(manifest) * manifest.slot_size();
}

// Gives `sink` the buckets from front to back. `manifest` has its version and a batch code, and
// `slots` are its slots with their checks. They are read in order and sorted in `scratch_folder`,
// once for each third of the buckets, in memory that does not grow with them.
void write_buckets(const v1::Manifest& manifest, const ByteSource& slots,
                   const std::filesystem::path& scratch_folder,
                   const std::function<void(ByteView)>& sink);

// Returns where `buckets` differ from what `write_buckets` makes of `slots`, in words for an error,
// or nothing if they do not. It reads both once and in order, and counts the buckets' bytes in
// `progress`. Throws as the constructor of batch::Code does.
std::optional<std::string> find_bucket_damage(const v1::Manifest& manifest, const ByteSource& slots,
                                              const ByteSource& buckets, Progress& progress);

}  // namespace blindfetch
