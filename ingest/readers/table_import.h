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

struct TableSource {
  std::string format;  // "csv", "tsv", "jsonl" or "list"; empty to infer it
  std::optional<std::string> key;
  // If so, `key` is the column of their words, which a JSON record may lack.
  bool has_keywords = false;
  std::optional<std::string> partition;
  std::vector<std::string> columns;  // of a delimited file that has no header
  std::optional<Quoting> quoting;
  LineOptions lines;
};

struct RecordSink {
  // First, with the record format, the columns and those that the source names.
  std::function<void(const v1::TableLayout& schema)> start;
  std::function<void(std::string_view key, std::span<const std::string> cells, uint64_t line)> add;
};

// Its errors start with the input's name.
void import_table(InputStream& input, const TableSource& source, const RecordSink& sink);

}  // namespace blindfetch
