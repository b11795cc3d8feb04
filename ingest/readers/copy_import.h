// Reads the text that PostgreSQL's COPY writes: cells between tabs, with backslash escapes.
#pragma once

#include "ingest/readers/table_import.h"

namespace blindfetch {

// Throws kInput, naming `line`, if a row of tab-separated text has COPY's mark for NULL, since that
// row's other backslashes would be misread.
void refuse_copy_text(std::span<const std::string> cells, uint64_t line);

// Reads the rows into `sink`, with NULL as an empty cell. The columns are the source's, or else,
// where that names a key, the first row's. Throws kInput for a malformed row.
void import_copy(LineReader& lines, const TableSource& source, const RecordSink& sink);

}  // namespace blindfetch
