// The rules about slots that hold for every layout, on the server and in the client.
#pragma once

#include <string>

#include "base/bytes.h"
#include "base/sizes.h"
#include "blindfetch/v1/manifest.pb.h"

namespace blindfetch {

inline constexpr size_t kSlotCheckBytes = 8;
inline constexpr uint64_t kMaxLookupBytes = kGiB;
inline constexpr uint64_t kMaxDatabaseBytes = uint64_t{1} << 48U;

// The first 8 bytes of SHA-256 over the slot's index, in 8 bytes, and its contents.
uint64_t slot_check(uint64_t index, ByteView contents);
bool slot_is_intact(uint64_t index, ByteView slot);

// What is wrong with a manifest's sizes, or empty. Once they pass, their products cannot overflow.
std::string size_fault(const v1::Manifest& manifest);

inline uint64_t database_bytes(const v1::Manifest& manifest) {
  return manifest.slot_size() * manifest.slot_count();
}

inline uint64_t lookup_bytes(const v1::Manifest& manifest) {
  return manifest.slot_size() * manifest.slots_per_lookup();
}

}  // namespace blindfetch
