// The records in the file of a `table` or `sorted` database, or of a delta of one.
#pragma once

#include "host/storage/database.h"
#include "layouts/sorted/catalog.h"
#include "layouts/table/slot_reader.h"

namespace blindfetch {

// Keys are in normal form. Every function throws kVerification on damage.
class StoredTable {
 public:
  // `database` must outlive it.
  explicit StoredTable(const Database& database);

  const v1::Manifest& manifest() const { return database_.manifest(); }
  const table::StoredRecords& stored() const { return stored_; }

  // Returns a key's records: none for a tombstone, and nothing at all if the key is not there.
  std::optional<std::vector<Record>> find(std::string_view key) const;

  // Calls `visit` once for every record.
  void for_each_record(const table::RecordVisitor& visit) const;

  // These two are for `sorted` alone. The first returns the slot that has a key as its own. The
  // second visits all that a slot holds, with what it repeats of its neighbours.
  uint64_t slot_of(std::string_view key) const;
  void for_each_in_slot(uint64_t slot, const table::RecordVisitor& visit) const;

 private:
  const Database& database_;
  table::StoredRecords stored_;
  std::unique_ptr<table::SlotReader> hashed_;  // it has one of these two
  std::unique_ptr<sorted::Catalog> catalog_;
};

}  // namespace blindfetch
