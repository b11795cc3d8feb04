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
  std::string format;  // one of `table_format_names`; empty to infer it
  // Where no column has this whole name, it may be several, as in "a,b". In JSON, each may be a
  // path, as in "user.id".
  std::optional<std::string> key;
  // Whether `key` is a column of words to search by, which a JSON record may lack.
  bool has_keywords = false;
  std::optional<std::string> partition;
  std::vector<std::string> columns;  // of a delimited file that has no header
  std::optional<Quoting> quoting;
  LineOptions lines;

  // Whether a line that starts with # and cannot be a record is a comment, and what decides that.
  bool has_comments = false;
  std::string key_format;
  bool has_ranges = false;

  // For an SQLite database.
  std::optional<std::string> sql_table;
  std::optional<std::string> sql_query;
  std::filesystem::path scratch_folder;
};

// What an input is like, beyond its columns.
struct InputForm {
  std::string_view unit = "line";  // the word for what the numbers of its records count
  bool is_list = false;            // whether it has only keys, with no header
};

// Takes what `import_table` reads.
struct RecordSink {
  // Is called first, with the record format, the columns, and the key and partition columns.
  std::function<void(const v1::TableLayout& schema)> start;
  // Is called for each record, with its key as it was written and the line where it starts. The
  // key is empty where the schema has `key_parts`.
  std::function<void(std::string_view key, std::span<const std::string> cells, uint64_t line)> add;
  // If set, it is called before `start` where the input's format implies a key format.
  std::function<void(std::string_view name)> imply_key_format;
  // If set, it is called before `start`, unless the input's form is the default.
  std::function<void(const InputForm& form)> describe;
  // If set, it takes each JSON object whose key is missing or is not a string or a number.
  std::function<void(const std::string& fault, std::span<const std::string> cells, uint64_t line)>
      add_keyless;
};

// Returns the names that --format takes.
std::vector<std::string> table_format_names();

// Returns whether a file with this extension, in lower case, is a list even if it has commas.
bool named_as_list(std::string_view extension);

// These throw kInput if the source's names are not text, or its options do not apply to a format.
void require_valid(const TableSource& source);
void require_options_fit(std::string_view format, const TableSource& source);

// Reads the whole input into `sink` as "csv", "tsv", "jsonl" or "list", or if `format` is empty, as
// the one of those that it looks like. Throws kInput for bad options or malformed input.
void import_text(InputStream& input, const std::string& format, const TableSource& source,
                 const RecordSink& sink);

// Does the same in the source's format, and starts an error about the input with its name.
void import_table(InputStream& input, const TableSource& source, const RecordSink& sink);

}  // namespace blindfetch
