// Chooses the reader for a file of records.
#pragma once

#include "ingest/readers/table_import.h"

namespace blindfetch {

// Reads an input that `open_as_text` has prepared into `sink`, in the source's format or else in
// the one that its name and its start show. Throws as `import_table` does, and for a format that
// cannot be read.
void import_input(InputStream& input, const TableSource& source, const RecordSink& sink);

}  // namespace blindfetch
