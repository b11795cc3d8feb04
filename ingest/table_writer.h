// Writes a table, and after it a table for each value of its partition column.
#pragma once

#include "host/storage/database_writer.h"
#include "layouts/table/builder.h"

namespace blindfetch {

// Finishes the builder and the writer, and returns the whole table's manifest. Throws as
// Builder::finish does, and kInput if the partitions are too many or their column is missing.
v1::Manifest write_table(table::Builder& builder, DatabaseWriter& writer);

}  // namespace blindfetch
