// Reads the rows of an SQLite table or query as records.
#pragma once

#include "ingest/readers/table_import.h"

namespace blindfetch {

// Returns whether these first bytes of a file are those of an SQLite database.
bool looks_like_sqlite(std::string_view start);

// Reads the source's query or table, or else the database's only table, into `sink`. NULL becomes
// an empty cell, a BLOB its hex digits, and a REAL the shortest decimal that gives it back. Throws
// as SqliteDatabase does, and kInput if it is not clear which table to read.
void import_sqlite(InputStream& input, const TableSource& source, const RecordSink& sink);

}  // namespace blindfetch
