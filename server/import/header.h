// The start of a delimited file: its delimiter, any lines above its header, and its columns' names.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/import/line_reader.h"

namespace blindfetch {

// The comma, semicolon, tab or bar that is most frequent outside quotes.
std::optional<char> guess_delimiter(std::string_view line);

// Reads up to the header, and returns the delimiter. `column` is one that the header should have.
char seek_header(LineReader& lines, bool prefers_tabs, const std::optional<std::string>& column);

// Trims the names, and gives one to each column that has none. Returns those columns, but for the
// first, where data frames write their index.
std::vector<size_t> name_columns(std::vector<std::string>& header, uint64_t line);

// An exact match, or else the only one that differs in case alone. `flag` is what named it.
size_t find_column(std::span<const std::string> header, const std::string& wanted,
                   std::string_view flag);

}  // namespace blindfetch
