// Reads a text file's records into a table.
#pragma once

#include <optional>
#include <string>

#include "schemes/layouts/table_builder.h"
#include "server/import/input_stream.h"

namespace blindfetch {

struct TableSource {
  std::string format;     // "csv", "tsv", "jsonl" or "list"; empty to infer it
  std::string extension;  // of the file's name, in lower case and without .gz
  std::optional<std::string> key;
};

// Returns the schema that the builder's `finish` takes.
v1::TableLayout import_table(InputStream& input, const TableSource& source,
                             table::Builder& builder);

}  // namespace blindfetch
