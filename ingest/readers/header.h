// The start of a delimited file: its delimiter, any lines above its header, and its columns' names.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/input/line_reader.h"

namespace blindfetch {

// Returns the comma, semicolon, tab or bar that is most frequent outside quotes, if there is any.
std::optional<char> guess_delimiter(std::string_view line);

// What a file's name and the user's options say about its header.
struct HeaderHints {
  bool prefers_tabs;
  bool has_header;
  std::optional<std::string> column;  // one that the header should have
};

// Skips the lines above the header, or else above the first row, and returns the delimiter. Throws
// kInput if two delimiters fit equally well.
char seek_header(LineReader& lines, const HeaderHints& hints);

// Returns roughly the cells of the next few lines, which stay to be read.
std::vector<std::vector<std::string>> peek_rows(LineReader& lines, char delimiter);

// Trims the names, and gives one to each column that has none. Returns those columns, but for the
// first, where data frames write their index. Throws kInput, naming `line`, for a repeated name or
// a header that looks like a title.
std::vector<size_t> name_columns(std::vector<std::string>& header, uint64_t line);

// Returns the index of the column named `wanted`, or else of the only one that differs in case
// alone. If there is none, it throws kInput and cites `flag` as what named the column.
size_t find_column(std::span<const std::string> header, const std::string& wanted,
                   std::string_view flag);

}  // namespace blindfetch
