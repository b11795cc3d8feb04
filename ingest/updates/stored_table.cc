#include "ingest/updates/stored_table.h"

#include "base/progress.h"
#include "ingest/updates/updater.h"
#include "layouts/keys/ranges.h"
#include "layouts/sorted/reader.h"

namespace blindfetch {

StoredTable::StoredTable(const Database& database)
    : database_(database), stored_(database.manifest()) {
  if (manifest().layout() == sorted::kName) {
    catalog_ = std::make_unique<sorted::Catalog>(manifest(), database.catalog().all());
  } else {
    hashed_ = std::make_unique<table::SlotReader>(manifest());
    hashed_->set_catalog(database.catalog().all());
  }
}

std::optional<std::vector<Record>> StoredTable::find(std::string_view key) const {
  if (hashed_) return hashed_->records_of(key, lookup_contents(database_, hashed_->locate(key)));
  std::optional<std::vector<Record>> records;
  for_each_in_slot(slot_of(key), [&](std::string_view found, table::StoredCells cells) {
    if (found == key) stored_.add_to(records ? *records : records.emplace(), cells);
  });
  return records;
}

void StoredTable::for_each_record(const table::RecordVisitor& visit) const {
  Progress progress("reading the table", manifest().record_count());
  uint64_t records = 0;
  const auto count = [&](std::string_view key, table::StoredCells cells) {
    visit(key, cells);
    progress.advance(1);
    ++records;
  };
  if (hashed_) {
    hashed_->for_each_record(slot_contents(database_.slots(), manifest()), count);
  }
  for (uint64_t slot = 0; catalog_ && slot < manifest().slot_count(); ++slot) {
    for_each_in_slot(slot, [&](std::string_view key, table::StoredCells cells) {
      if (slot_of(key) == slot) count(key, cells);
    });
  }
  require_all_read(manifest(), records);
}

uint64_t StoredTable::slot_of(std::string_view key) const {
  if (manifest().key_format() != kRangeFormat) return catalog_->slot_of(key);
  return catalog_->slot_of(Range::of_key(key).value_or(Range()).start);
}

void StoredTable::for_each_in_slot(uint64_t slot, const table::RecordVisitor& visit) const {
  sorted::for_each_record(stored_, lookup_contents(database_, slot).all(), visit);
}

}  // namespace blindfetch
