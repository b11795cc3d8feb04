// The start of a delimited file: its delimiter, any lines above its header, and its columns' names.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/input/line_reader.h"

namespace blindfetch {

// The comma, semicolon, tab or bar that is most frequent outside quotes.
std::optional<char> guess_delimiter(std::string_view line);

struct HeaderHints {
  bool prefers_tabs;
  bool has_header;
  std::optional<std::string> column;  // one that the header should have
};

// Reads up to the header, or else the first row, and returns the delimiter.
char seek_header(LineReader& lines, const HeaderHints& hints);

// Roughly the cells of the next few lines, which stay to be read.
std::vector<std::vector<std::string>> peek_rows(LineReader& lines, char delimiter);

// Trims the names, and gives one to each column that has none. Returns those columns, but for the
// first, where data frames write their index.
std::vector<size_t> name_columns(std::vector<std::string>& header, uint64_t line);

// An exact match, or else the only one that differs in case alone. `flag` is what named it.
size_t find_column(std::span<const std::string> header, const std::string& wanted,
                   std::string_view flag);

}  // namespace blindfetch
