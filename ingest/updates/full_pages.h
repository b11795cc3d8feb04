// Keeps every page of a `sorted` database full under a delta that deletes keys.
//
// A slot of the base holds one page past its own keys. For each of those that is deleted, a look-up
// needs one key more, from further on. The delta carries a copy of it.
#pragma once

#include "ingest/updates/stored_table.h"
#include "layouts/sorted/builder.h"

namespace blindfetch {

// Takes the keys that a delta deletes from `base`, and fills in the key before each. Calls `copy`
// once for every record that the delta must carry. Returns false if so many keys in a row are
// deleted that their tombstones would make every look-up long.
bool complete_pages(const StoredTable& base, sorted::Tombstones& tombstones,
                    const table::RecordVisitor& copy);

}  // namespace blindfetch
