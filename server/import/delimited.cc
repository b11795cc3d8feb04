#include "server/import/delimited.h"

#include <algorithm>

#include "base/text.h"

namespace blindfetch {

bool DelimitedReader::next(std::vector<std::string>& cells) {
  while (lines_.next_filled()) {
    read_row(cells);
    if (!std::ranges::all_of(cells, &std::string::empty)) return true;
  }
  return false;
}

void DelimitedReader::read_row(std::vector<std::string>& cells) {
  first_line_ = lines_.number();
  rest_ = lines_.line();
  row_bytes_ = rest_.size();
  for (size_t count = 1;; ++count) {
    if (count > kMaxColumns) fail_at_line(first_line_, "it has more than ", kMaxColumns, " cells");
    if (cells.size() < count) cells.emplace_back();
    std::string& cell = cells[count - 1];
    if (!rest_.starts_with('"') || !read_quoted(cell)) {
      cell = rest_.substr(0, rest_.find(delimiter_));
      rest_.remove_prefix(cell.size());
    }
    if (rest_.empty()) {
      cells.resize(count);
      return;
    }
    rest_.remove_prefix(1);
  }
}

// False if the cell turns out to be plain text that starts with a quote.
bool DelimitedReader::read_quoted(std::string& cell) {
  const std::string_view start = rest_;
  const uint64_t opened = lines_.number();
  cell.clear();
  rest_.remove_prefix(1);
  for (;;) {
    const size_t quote = rest_.find('"');
    cell += rest_.substr(0, quote);
    if (quote == std::string_view::npos) {
      cell += lines_.ending();
      if (row_bytes_ > kMaxLineBytes || !lines_.next()) {
        fail_at_line(opened,
                     "a quote opens a cell and is never closed; write a quote within a cell twice");
      }
      rest_ = lines_.line();
      row_bytes_ += rest_.size() + 1;
      continue;
    }
    rest_.remove_prefix(quote + 1);
    if (!rest_.starts_with('"')) break;
    cell += '"';
    rest_.remove_prefix(1);
  }
  if (rest_.empty() || rest_[0] == delimiter_) {
    if (delimiter_ == '\t' && lines_.number() != opened && cell.find('\t') != std::string::npos) {
      lines_.input().note(concat("lines ", opened, " to ", lines_.number(),
                                 " are one row, since a cell with tabs is quoted across them"));
    }
    return true;
  }
  // Tab-separated files are often written with no quoting at all.
  if (delimiter_ != '\t' || lines_.number() != opened) {
    fail_at_line(opened, "a quoted cell is followed by ", quote(rest_),
                 "; write a quote within a cell twice");
  }
  rest_ = start;
  return false;
}

}  // namespace blindfetch
