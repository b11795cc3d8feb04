// Reads a text file's records.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "base/input/input_stream.h"
#include "ingest/readers/delimited.h"
#include "proto/manifest.h"

namespace blindfetch {

// How to read a file's records. `key` and `partition` name columns, or members of a JSON object.
struct TableSource {
  std::string format;  // "csv", "tsv", "jsonl" or "list"; empty to infer it
  std::optional<std::string> key;
  // Whether `key` is a column of words to search by, which a JSON record may lack.
  bool has_keywords = false;
  std::optional<std::string> partition;
  std::vector<std::string> columns;  // of a delimited file that has no header
  std::optional<Quoting> quoting;
  LineOptions lines;
};

// Takes what `import_table` reads.
struct RecordSink {
  // Is called first, with the record format, the columns, and the key and partition columns.
  std::function<void(const v1::TableLayout& schema)> start;
  // Is called for each record, with its key as it was written and the line where it starts.
  std::function<void(std::string_view key, std::span<const std::string> cells, uint64_t line)> add;
  // If set, it is called before `start` where the input's format implies a key format.
  std::function<void(std::string_view name)> imply_key_format;
};

// Returns the names that --format takes.
std::vector<std::string> table_format_names();

// Reads the whole input into `sink`. Throws kInput for bad options or malformed input, and an error
// about the input starts with its name.
void import_table(InputStream& input, const TableSource& source, const RecordSink& sink);

}  // namespace blindfetch
