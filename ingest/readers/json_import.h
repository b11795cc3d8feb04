// Reads JSON that is not one object a line: an array, a map, or objects that span lines.
#pragma once

#include "ingest/readers/table_import.h"

namespace blindfetch {

// Returns whether a text starts as an object with members, or an array, does.
bool looks_like_json(std::string_view start);

// Reads a whole input of JSON into `sink`. An array gives its elements, and a series of objects
// gives those. A lone object gives {"key": NAME, "value": VALUE} for each member, unless it looks
// like a record and the source's format is not "map". Throws kInput for malformed input, and for an
// object that only wraps the records.
void import_json(InputStream& input, const TableSource& source, const RecordSink& sink);

}  // namespace blindfetch
