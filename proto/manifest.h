// The rules about slots that hold for every layout, on the server and in the client.
#pragma once

#include <optional>
#include <string>

#include "base/byte_source.h"
#include "base/sizes.h"
#include "blindfetch/v1/manifest.pb.h"
#include "proto/sha256.h"

namespace blindfetch {

inline constexpr size_t kSlotCheckBytes = 8;
inline constexpr uint64_t kMaxLookupBytes = 16 * kGiB;
inline constexpr uint64_t kMaxCatalogBytes = 256 * kMiB;
inline constexpr uint64_t kMaxDatabaseBytes = uint64_t{1} << 48U;

// Computes one slot's check after another: the first 8 bytes of SHA-256 over the slot's index, in 8
// bytes, and its contents.
class SlotCheck {
 public:
  explicit SlotCheck(uint64_t first_index);

  uint64_t index() const { return index_; }
  void add(ByteView contents) { hash_.add(contents); }
  // Also moves on to the next slot.
  uint64_t finish();

 private:
  Sha256 hash_;
  uint64_t index_;
};

// Checks consecutive slots, which may be cut anywhere.
class SlotVerifier {
 public:
  SlotVerifier(uint64_t first_index, uint64_t slot_size)
      : check_(first_index), contents_size_(slot_size - kSlotCheckBytes) {}

  void add(ByteView bytes);
  std::optional<uint64_t> first_damaged() const { return first_damaged_; }

 private:
  SlotCheck check_;
  uint64_t contents_size_;
  uint64_t seen_ = 0;  // of this slot's contents
  Bytes claimed_;
  std::optional<uint64_t> first_damaged_;
};

// Whole slots, less their check bytes.
ByteSource slot_contents(const ByteSource& slots, uint64_t slot_size);

// What is wrong with a manifest's sizes, or empty. Once they pass, their products cannot overflow.
std::string size_fault(const v1::Manifest& manifest);

// Whether these are the bytes that the manifest names as its catalog.
bool is_catalog_of(const v1::Manifest& manifest, ByteView catalog);

// Enough of a version for a message.
std::string short_version(std::string_view version);

inline uint64_t database_bytes(const v1::Manifest& manifest) {
  return manifest.slot_size() * manifest.slot_count();
}

inline uint64_t lookup_bytes(const v1::Manifest& manifest) {
  return manifest.slot_size() * manifest.slots_per_lookup();
}

}  // namespace blindfetch
