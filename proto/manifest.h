// The rules about slots that hold for every layout, on the server and in the client.
//
// A database is an array of slots of one size, which a scheme fetches by index. Each slot ends in a
// check of its contents. A manifest is the public description of one version of a database, and a
// catalog is public data that a client may download whole, such as the names of a folder's files.
#pragma once

#include <optional>
#include <string>

#include "base/byte_source.h"
#include "base/sizes.h"
#include "blindfetch/v1/manifest.pb.h"
#include "proto/sha256.h"

namespace blindfetch {

inline constexpr size_t kSlotCheckBytes = 8;
inline constexpr size_t kSlotSignatureBytes = 64;  // in place of those, where a database is signed
// Release 0.1 reads revision 1 of each layout, and would take a signature for damage.
inline constexpr uint32_t kLeastSignedRevision = 2;
inline constexpr uint64_t kMaxLookupBytes = 16 * kGiB;
inline constexpr uint64_t kMaxCatalogBytes = 256 * kMiB;
inline constexpr uint64_t kMaxDatabaseBytes = uint64_t{1} << 48U;
inline constexpr uint64_t kMaxLookupsPerKey = 8;
inline constexpr uint64_t kMinBatchKeys = 2;
inline constexpr uint64_t kMaxBatchKeys = 4096;
inline constexpr uint64_t kMaxBuckets = 3 * kMaxBatchKeys;

// These return the size of the check or signature that ends each slot, and of what is before it.
inline uint64_t check_bytes(const v1::Manifest& manifest) {
  return manifest.has_signing() ? kSlotSignatureBytes : kSlotCheckBytes;
}
inline uint64_t contents_bytes(const v1::Manifest& manifest) {
  return manifest.slot_size() - check_bytes(manifest);
}

// Computes the checks of consecutive slots. A check is the first 8 bytes of SHA-256 over the slot's
// index, in 8 bytes, and its contents.
class SlotCheck {
 public:
  // Starts at the slot with this index.
  explicit SlotCheck(uint64_t first_index);

  // Returns the index of the current slot.
  uint64_t index() const { return index_; }

  // Adds the next part of the current slot's contents.
  void add(ByteView contents) { hash_.add(contents); }

  // Returns the current slot's check, and moves on to the next slot.
  uint64_t finish();

 private:
  Sha256 hash_;
  uint64_t index_;
};

// Takes a source of whole slots, and returns a source of their contents without the checks. It
// verifies nothing.
ByteSource slot_contents(const ByteSource& slots, const v1::Manifest& manifest);

// Returns what is wrong with a manifest's sizes, or an empty string. Once they pass, their products
// cannot overflow.
std::string size_fault(const v1::Manifest& manifest);

// Returns whether `catalog` has the size and hash that the manifest gives for its catalog.
bool is_catalog_of(const v1::Manifest& manifest, ByteView catalog);

// Returns the first 6 bytes of a version's hash in hexadecimal, which is enough for a message.
std::string short_version(std::string_view version);

// Returns the size of all the slots, with their checks.
inline uint64_t database_bytes(const v1::Manifest& manifest) {
  return manifest.slot_size() * manifest.slot_count();
}

// Returns how many look-ups every key takes.
inline uint64_t lookups_per_key(const v1::Manifest& manifest) {
  return manifest.lookups_per_key() == 0 ? 1 : manifest.lookups_per_key();
}

// Returns the size of the slots that one look-up fetches, with their checks.
inline uint64_t lookup_bytes(const v1::Manifest& manifest) {
  return manifest.slot_size() * manifest.slots_per_lookup();
}

// Returns a base's manifest with the version and the counts that it has under a delta. That is for
// showing and comparing: it describes no slots of that version.
v1::Manifest with_delta(v1::Manifest base, const v1::Manifest& delta);

// Returns how many keys a delta changes.
inline uint64_t changed_keys(const v1::Manifest& delta) {
  return delta.has_table() ? delta.table().key_count() : delta.record_count();
}

// Returns how many slots each bucket of the batch code holds, with padding, or zero if there is no
// code.
uint64_t bucket_slots(const v1::Manifest& manifest);

// Returns what a scheme sees of any one bucket of the batch code: its sizes, and a version that is
// derived from the database's. It has no layout, catalog or batch code.
v1::Manifest bucket_manifest(const v1::Manifest& manifest);

}  // namespace blindfetch
