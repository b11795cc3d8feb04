// Writes a table, and after it a table for each value of its partition column.
#pragma once

#include "host/storage/database_writer.h"
#include "layouts/table/builder.h"

namespace blindfetch {

// Every scheme is prepared for each of them.
inline constexpr size_t kMaxPartitions = 1024;

v1::Manifest write_table(table::Builder& builder, DatabaseWriter& writer);

}  // namespace blindfetch
