// The records of a table's inputs, whatever holds them.
#pragma once

#include "ingest/importers/importer.h"

namespace blindfetch {

// Reads the records of all of a build's inputs into `sink`, whose `start` is called once, with the
// first input's columns. The `line` that `add` is given rises from call to call, except that the
// domains of one line of a hosts file share it. If `add` throws UnfitKey, the record goes to the
// options' `rejects` where they name a file. Throws kInput, with the input's name, for bad input.
void read_records(BuildJob& job, const RecordSink& sink);

// Does the same for one file, where "-" is standard input.
void read_records(const std::string& path, const BuildOptions& options, std::ostream& notices,
                  const RecordSink& sink);

// Returns words such as "line 7", "row 7" or "line 7 of b.csv" for a `line` that `read_records`
// gave, even while it runs.
std::string name_line(const BuildJob& job, uint64_t line);

}  // namespace blindfetch
