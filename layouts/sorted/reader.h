// The `sorted` layout: a prefix to a page of keys, or a value to the ranges that hold it.
//
// Records are in the order of their keys. The catalog has a cell for each slot but the first: the
// least key that is looked up in that slot. A slot's contents are whole records and then zeros, and
// hold all that any such look-up needs. So some records are in several slots: the next page of keys
// after a slot's own, or the earlier ranges that reach into it.
#pragma once

#include "layouts/table/stored_records.h"

namespace blindfetch::sorted {

inline constexpr std::string_view kName = "sorted";
inline constexpr uint32_t kRevision = 2;          // only a delta has the second
inline constexpr uint64_t kMaxSlots = 1U << 24U;  // since a client holds a key for each
inline constexpr uint64_t kMaxPageKeys = 10000;

// Calls `visit` for each record in the contents of one slot. Throws kVerification if they are
// malformed.
void for_each_record(const table::StoredRecords& stored, ByteView contents,
                     const table::RecordVisitor& visit);

// Returns the reader of a database. Call it through `open_layout`, which says what it throws.
std::unique_ptr<Layout> open(const v1::Manifest& manifest);

}  // namespace blindfetch::sorted
