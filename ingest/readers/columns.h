// Finds the columns that the options name.
#pragma once

#include "ingest/readers/table_import.h"

namespace blindfetch {

// Returns the name of the column at this index, where its file gives it none.
std::string unnamed_column(size_t index);

// Returns the names in a list such as "a, b".
std::vector<std::string> split_names(std::string_view names);

// Returns the index of the column named `wanted`, or else of the only one that differs in case
// alone, if there is one.
std::optional<size_t> match_column(std::span<const std::string> header, std::string_view wanted);

// The indexes of the columns that make up a key.
struct KeyColumns {
  // Returns the key to give RecordSink::add, which is empty for a key of several columns.
  std::string_view text(std::span<const std::string> cells) const {
    return indexes.size() == 1 ? cells[indexes[0]] : std::string_view();
  }

  std::vector<size_t> indexes;
};

// Starts `sink` on records with these columns, and returns the key's. Throws kInput, ending in
// `advice`, if the source names a column that is not there.
KeyColumns start_cells(std::span<const std::string> header, const TableSource& source,
                       const RecordSink& sink,
                       std::string_view advice = "; for a file with no header, give --columns");

// Starts `sink` on records that are only a key, in a column of this name.
void start_list(const std::string& column, const TableSource& source, const RecordSink& sink,
                std::string_view unit = "line");

}  // namespace blindfetch
