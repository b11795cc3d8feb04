// Writes a table, and after it a table for each value of its partition column.
#pragma once

#include "host/storage/database_writer.h"
#include "layouts/table/builder.h"

namespace blindfetch {

// Finishes the builder and the writer, and returns the whole table's manifest. Throws as
// Builder::finish does, and kInput if the partitions are too many or their column is missing.
// An update may leave no record with that column.
v1::Manifest write_table(table::Builder& builder, DatabaseWriter& writer, bool is_update = false);

}  // namespace blindfetch
