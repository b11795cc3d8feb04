// The start of a delimited file: its delimiter, any lines above its header, and its columns' names.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/input/line_reader.h"
#include "ingest/readers/comments.h"

namespace blindfetch {

// The most lines of comments at a file's start that are looked through for its header.
inline constexpr size_t kMostLeadingComments = 10'000;

// Returns the comma, semicolon, tab or bar that is most frequent outside quotes, if there is any.
std::optional<char> guess_delimiter(std::string_view line);

// What a file's name and the user's options say about its header.
struct HeaderHints {
  bool prefers_tabs;
  size_t given_columns;               // the number that the user named, if the file has no header
  std::optional<std::string> column;  // one that the header should have, or several as in "a,b"
};

// How a delimited file's first row is to be read.
struct TableStart {
  char delimiter = ',';
  bool drops_comment_mark = false;  // whether it is a header after a # that is no part of a name
};

// Skips the lines above the header, or else above the first row. If `comments` is set, it is given
// those that are comments. Throws kInput if two delimiters fit equally well.
TableStart seek_header(LineReader& lines, const HeaderHints& hints, CommentFilter* comments);

// Returns a line's cells, trimmed and without their quotes. It is enough to recognize a header by.
std::vector<std::string> rough_cells(std::string_view line, char delimiter);

// Returns roughly the cells of the next few lines, which stay to be read.
std::vector<std::vector<std::string>> peek_rows(LineReader& lines, char delimiter);

// Trims the names, and gives one to each column that has none. Returns those columns, but for the
// first, where data frames write their index. Throws kInput, naming `line`, for a repeated name or
// a header that looks like a title.
std::vector<size_t> name_columns(std::vector<std::string>& header, uint64_t line);

}  // namespace blindfetch
