// Rows of CSV and its relatives, as RFC 4180 quotes them. Cells stay the text that they were.
#pragma once

#include <string>
#include <vector>

#include "server/import/line_reader.h"

namespace blindfetch {

inline constexpr size_t kMaxColumns = 65536;

class DelimitedReader {
 public:
  DelimitedReader(LineReader& lines, char delimiter) : lines_(lines), delimiter_(delimiter) {}

  // Passes over rows with nothing in any cell. False at the end.
  bool next(std::vector<std::string>& cells);
  // Where the last row began.
  uint64_t line() const { return first_line_; }

 private:
  void read_row(std::vector<std::string>& cells);
  bool read_quoted(std::string& cell);

  LineReader& lines_;
  char delimiter_;
  uint64_t first_line_ = 0;
  size_t row_bytes_ = 0;
  std::string_view rest_;  // of the current line
};

}  // namespace blindfetch
