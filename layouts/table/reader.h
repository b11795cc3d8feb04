// The `table` layout: a key to all its records.
//
// Records are sorted by their key's hash and laid end to end across the slots, each no earlier than
// the start of its key's home slot. A look-up reads a fixed number of slots from there: the most
// that any key needs. So a long value costs every look-up its length, but pads nothing.
//
// A slot's contents are 4 bytes, the offset of the first record that starts in it (its capacity if
// none does), then its share of the records. A zero byte where a record would start pads to the end
// of the slot.
//
// A key's home follows from its hash alone, unless the table is packed. Its slots are then filled
// in turn with whole keys, and its catalog has the first hash of each.
#pragma once

#include "layouts/table/stored_records.h"

namespace blindfetch::table {

inline constexpr std::string_view kName = "table";
// A table has the first revision that can express it. Only a delta has the third.
inline constexpr uint32_t kRevision = 3;
inline constexpr std::string_view kKeyHash = "sha256";

inline constexpr size_t kSlotHeaderBytes = 4;
inline constexpr uint64_t kMaxPackedSlots = 1U << 16U;

// Returns the first 8 bytes of the SHA-256 of a key in normal form, as a little-endian number.
uint64_t hash_key(std::string_view key);

// Returns the reader of a table. Call it through `open_layout`, which says what it throws.
std::unique_ptr<Layout> open(const v1::Manifest& manifest);

// Returns that of a table of keywords.
std::unique_ptr<Layout> open_search(const v1::Manifest& manifest);

}  // namespace blindfetch::table
